#include "colvars/run/images.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

namespace gpucoord {
namespace {

using Group = cvm::atom_group;
using Vector = cvm::rvector;

// Colvars may compute its components on several threads.
thread_local ImageWatcher *watcher = nullptr;
std::atomic<bool> missed_image = false;

bool is_zero(const Vector &v) { return v.x == 0 && v.y == 0 && v.z == 0; }

Vector total_gradient(const Group &group)
{
  Vector sum;
  // NOLINTNEXTLINE(modernize-loop-convert): newer groups have no iterators
  for (std::size_t k = 0; k < group.size(); ++k) sum += group[k].grad;
  return sum;
}

using ByGroup = std::array<Vector, 4>;

ByGroup forces_on_groups(const colvar::cvc &component, const colvarvalue &force)
{
  const std::vector<Group *> &groups = component.atom_groups;
  ByGroup forces;
  if (component.value().type() == colvarvalue::type_scalar) {
    for (std::size_t k = 0; k < groups.size(); ++k)
      forces[k] = force.real_value * total_gradient(*groups[k]);
    return forces;
  }
  forces[1] = force.rvector_value;
  if (component.value().type() == colvarvalue::type_unit3vector) {
    const Vector &direction = component.value().rvector_value;
    forces[1] -= (forces[1] * direction) * direction;
    const Vector from = groups[0]->center_of_mass();
    const Vector to = groups[1]->center_of_mass();
    const bool wraps = component.is_enabled(colvardeps::f_cvc_pbc_minimum_image);
    if (has_exact_direction_force)
      forces[1] /= (to - from + (wraps ? image_shift(from, to) : Vector())).norm();
  }
  forces[0] = -1.0 * forces[1];
  return forces;
}

// The lattice vector by which the component sees each group's centre moved.
ByGroup shifts_of_groups(const colvar::cvc &component)
{
  const std::vector<Group *> &groups = component.atom_groups;
  const std::string type = component.function_type();
  ByGroup shifts;
  if (!component.is_enabled(colvardeps::f_cvc_pbc_minimum_image) && type != "groupCoord")
    return shifts;
  const auto centre = [&](std::size_t k) { return groups[k]->center_of_mass(); };
  const auto link = [&](std::size_t from, std::size_t to) {
    shifts[to] = shifts[from] + image_shift(centre(from), centre(to));
  };
  if (type == "distanceZ" && groups.size() == 3) {
    // It is measured from the middle of ref and ref2.
    shifts[0] = image_shift(0.5 * (centre(1) + centre(2)), centre(0));
    shifts[2] = 0.5 * image_shift(centre(1), centre(2));
    shifts[1] = -1.0 * shifts[2];
  } else if (type == "distanceZ" || type == "distanceXY" || type == "angle") {
    link(1, 0);
    if (groups.size() == 3) link(1, 2);
  } else {
    for (std::size_t k = type == "dipoleAngle" ? 2 : 1; k < groups.size(); ++k) link(k - 1, k);
  }
  return shifts;
}

// Colvars keeps no gradient for a dummy atom, but the forces on all groups add up to nothing.
void tally_groups(const colvar::cvc &component, ByGroup forces, const ByGroup &shifts,
                  const std::string &name)
{
  StockVirial &virial = virial_so_far();
  const std::vector<Group *> &groups = component.atom_groups;
  Vector reaction;
  std::optional<std::size_t> dummy;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    if (!groups[k]->b_dummy) {
      virial.atoms.add_shift(shifts[k], forces[k]);
      reaction -= forces[k];
    } else if (!dummy) {
      dummy = k;
    } else if ((shifts[k] - shifts[*dummy]).norm2() > 1e-12 * shifts[k].norm2()) {
      virial.refuse(name, "has two dummy atoms that it sees in different images of the box");
    }
  }
  if (!dummy) return;
  virial.atoms.add_shift(shifts[*dummy], reaction);
  // Next to a fitted group, it is a place in the reference's frame, and the fit bears the reaction.
  if (std::none_of(groups.begin(), groups.end(), is_fitted))
    virial.dummies.add_force(groups[*dummy]->center_of_mass(), reaction);
}

class DistancePairs final : public WithImages<colvar::distance_pairs> {
  // Colvars forms the separations again, in the order of the values.
  void apply_force(const colvarvalue &force) override
  {
    int next = 0;
    ForceMoment images;
    const ImageWatcher pairs(
        [&](const Vector & /*from*/, const Vector &apart, const Vector &shift) {
          images.add_shift(shift, force[next++] * apart.unit());
        });
    distance_pairs::apply_force(force); // NOLINT(bugprone-parent-virtual-call): no centres
    virial_so_far().atoms.add_shifts(images, 1);
    virial_so_far().check_groups(colvar_, *this);
  }
};

// Its values are compared by their nearest images too, which virial.cpp allows for.
class DistanceVector final : public WithImages<colvar::distance_vec> {
  [[nodiscard]] cvm::real dist2(const colvarvalue &a, const colvarvalue &b) const override
  {
    const ImageWatcher accounted_for;
    return distance_vec::dist2(a, b);
  }

  [[nodiscard]] colvarvalue dist2_lgrad(const colvarvalue &a, const colvarvalue &b) const override
  {
    const ImageWatcher accounted_for;
    return distance_vec::dist2_lgrad(a, b);
  }
};

// A function of other components. It scales the gradients of those that have any, and puts its own
// force on their atoms. The others get their force through apply_force().
template <class Stock> class Holder final : public Stock, public Imaged {
  void apply_force(const colvarvalue &force) override
  {
    Stock::apply_force(force);
    tally(force);
  }

  void tally(const colvarvalue &force) override
  {
    for (colvar::cvc *part : this->cv)
      if (auto *imaged = dynamic_cast<Imaged *>(part);
          imaged != nullptr && part->is_enabled(colvardeps::f_cvc_explicit_gradient))
        imaged->tally(colvarvalue(force.real_value));
  }
};

template <class Component> void replace(ComponentFactories &factories, const char *name)
{
  if (const auto stock = factories.find(name); stock != factories.end())
    stock->second = [] { return new Component; };
}

} // namespace

ImageWatcher::ImageWatcher(See see) : see_(std::move(see)), outer_(std::exchange(watcher, this)) {}
ImageWatcher::~ImageWatcher() { watcher = outer_; }

void ImageWatcher::tell(const Vector &from, const Vector &apart, const Vector &shift)
{
  if (watcher != nullptr && watcher->see_) watcher->see_(from, apart, shift);
  if (watcher == nullptr && !is_zero(shift)) missed_image = true;
}

bool ImageWatcher::has_missed_image() { return missed_image.exchange(false); }

const std::vector<std::shared_ptr<colvar::cvc>> &components_of(const colvar &variable)
{
  struct Subclass : colvar {
    static auto member() { return &Subclass::cvcs; }
  };
  return variable.*Subclass::member();
}

Vector image_shift(const Vector &from, const Vector &to)
{
  const ImageWatcher accounted_for;
  return cvm::position_distance(from, to) - (to - from);
}

void Imaged::tally_centres(const colvar::cvc &component, const colvarvalue &force)
{
  virial_so_far().check_groups(colvar_, component);
  if (!has_exact_moving_axis_force && component.atom_groups.size() == 3 &&
      component.function_type() == "distanceZ")
    virial_so_far().refuse(colvar_,
                           "has a distanceZ with ref2, whose gradient this Colvars gets wrong");
  if (!has_exact_direction_force && component.function_type() == "distanceDir")
    virial_so_far().refuse(colvar_, "has a distanceDir, whose gradient this Colvars gets wrong",
                           !component.atom_groups[0]->b_dummy &&
                               !component.atom_groups[1]->b_dummy);
  tally_groups(component, forces_on_groups(component, force), shifts_of_groups(component), colvar_);
}

void Imaged::keep_pairs(const colvar::cvc &component, const ForceMoment &images)
{
  pair_images_ = images;
  const Group &first = *component.atom_groups.front();
  steepest_gradient_.reset();
  for (std::size_t k = 0; k < first.size(); ++k) {
    if (first[k].grad.norm2() <= steepest_gradient_.norm2()) continue;
    steepest_atom_ = k;
    steepest_gradient_ = first[k].grad;
  }
}

// Colvars goes through the first group's atoms in order, and adds each pair's gradient before it
// forms the next separation. So the change in that atom's gradient is the pair's own.
void Imaged::sum_pairs(const colvar::cvc &component, const std::function<void()> &stock_sum)
{
  const Group &first = *component.atom_groups.front();
  std::size_t atom = 0;
  Vector last_shift, gradient_before;
  ForceMoment images;
  const auto add_last_pair = [&] {
    if (!is_zero(last_shift)) images.add_shift(last_shift, gradient_before - first[atom].grad);
  };
  const ImageWatcher pairs([&](const Vector &from, const Vector & /*apart*/, const Vector &shift) {
    add_last_pair();
    last_shift = shift;
    while (atom + 1 < first.size() && !is_zero(first[atom].pos - from)) ++atom;
    gradient_before = first[atom].grad;
  });
  stock_sum();
  add_last_pair();
  keep_pairs(component, images);
}

void Imaged::tally_pairs(const colvar::cvc &component, double force)
{
  // A component that holds this one has scaled all its gradients alike.
  const Group &first = *component.atom_groups.front();
  const double scale =
      is_zero(steepest_gradient_)
          ? 1
          : first[steepest_atom_].grad * steepest_gradient_ / steepest_gradient_.norm2();
  virial_so_far().atoms.add_shifts(pair_images_, force * scale);
  tally_groups(component, forces_on_groups(component, colvarvalue(force)), {}, colvar_);
}

void InverseDistance::calc_value()
{
  ForceMoment sum, images;
  const ImageWatcher pairs([&](const Vector & /*from*/, const Vector &apart, const Vector &shift) {
    sum.add_shift(shift, cvm::integer_power(apart.norm2(), -exponent / 2 - 1) * apart);
  });
  distance_inv::calc_value(); // NOLINT(bugprone-parent-virtual-call): it has its own watcher
  images.add_shifts(sum, cvm::integer_power(x.real_value, exponent + 1) /
                             static_cast<double>(group1->size() * group2->size()));
  keep_pairs(*this, images);
}

void HydrogenBond::tally(const colvarvalue &force)
{
  const Group &ends = *atom_groups.front();
  virial_so_far().atoms.add_shift(image_shift(ends[0].pos, ends[1].pos),
                                  force.real_value * ends[1].grad);
}

void add_images_to(ComponentFactories &factories)
{
  replace<WithImages<colvar::distance>>(factories, "distance");
  replace<WithImages<colvar::distance_dir>>(factories, "distanceDir");
  replace<WithImages<colvar::distance_z>>(factories, "distanceZ");
  replace<WithImages<colvar::distance_xy>>(factories, "distanceXY");
  replace<WithImages<colvar::angle>>(factories, "angle");
  replace<WithImages<colvar::dipole_angle>>(factories, "dipoleAngle");
  replace<WithImages<colvar::dihedral>>(factories, "dihedral");
  replace<WithImages<colvar::groupcoordnum>>(factories, "groupCoord");
  replace<PairsWithImages<colvar::coordnum>>(factories, "coordNum");
  replace<PairsWithImages<colvar::selfcoordnum>>(factories, "selfCoordNum");
  replace<DistanceVector>(factories, "distanceVec");
  replace<InverseDistance>(factories, "distanceInv");
  replace<DistancePairs>(factories, "distancePairs");
  replace<HydrogenBond>(factories, "hBond");
  replace<Holder<colvar::linearCombination>>(factories, "linearCombination");
  replace<Holder<colvar::customColvar>>(factories, "customColvar");
  replace<Holder<colvar::neuralNetwork>>(factories, "neuralNetwork");
  replace<Holder<colvar::gspathCV>>(factories, "gspathCV");
  replace<Holder<colvar::gzpathCV>>(factories, "gzpathCV");
  replace<Holder<colvar::aspathCV>>(factories, "aspathCV");
  replace<Holder<colvar::azpathCV>>(factories, "azpathCV");
}

} // namespace gpucoord
