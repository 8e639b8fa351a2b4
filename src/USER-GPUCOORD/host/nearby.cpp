#include "host/nearby.h"

#include <optional>

namespace gpucoord {
namespace {

// Quick for a rare bit.
void find_members(const Atoms &atoms, int bit, std::vector<int> &members)
{
  constexpr int block = 64;
  members.clear();
  for (int first = 0; first < atoms.count(); first += block) {
    const int end = lesser(first + block, atoms.count());
    int any = 0;
    for (int i = first; i < end; ++i) any |= atoms.mask[i];
    for (int i = first; (any & bit) != 0 && i < end; ++i)
      if ((atoms.mask[i] & bit) != 0) members.push_back(i);
  }
}

// Copies of some atoms.
class Subset {
public:
  Atoms copy(const Atoms &all, const std::vector<int> &chosen, Needs needs)
  {
    position_.clear();
    mask_.clear();
    molecule_.clear();
    image_.clear();
    mass_.clear();
    for (const int i : chosen) {
      position_.push_back(all.position[i]);
      mask_.push_back(all.mask[i]);
      if (needs.molecules) molecule_.push_back(all.molecule[i]);
      if (needs.images) image_.push_back(Atoms::wide_image(all.image_flags(i)));
      if (needs.masses) mass_.push_back(all.mass(i));
    }
    Atoms some;
    some.position = {{position_.data()}, static_cast<int>(chosen.size())};
    some.mask = mask_.data();
    some.molecule = {molecule_.data(), true};
    some.image = {image_.data(), true};
    some.atom_mass = {mass_.data()};
    return some;
  }

private:
  std::vector<Vec3d> position_;
  std::vector<int> mask_;
  std::vector<std::int64_t> molecule_, image_;
  std::vector<double> mass_;
};

class NearbyFilter final : public Variable {
public:
  NearbyFilter(std::unique_ptr<Variable> inner, CoordinationSettings settings, Communicator &ranks,
               const HostKernels &kernels)
      : inner_(std::move(inner)), settings_(std::move(settings)), ranks_(ranks), kernels_(kernels)
  {
  }

  [[nodiscard]] Needs needs() const override { return inner_->needs(); }
  [[nodiscard]] Report report() const override { return inner_->report(); }

  Result evaluate(const Frame &frame, Request request) override
  {
    if (!sides_known_) lone_side_ = find_lone_side(frame.atoms);
    sides_known_ = true;
    const std::optional<Vec3d> site = lone_side_ >= 0 ? find_site(frame) : std::nullopt;
    filtered_ = site && choose_atoms(frame, *site);
    if (!filtered_) return inner_->evaluate(frame, request);
    return inner_->evaluate({subset_.copy(frame.atoms, chosen_, needs()), frame.box, {}}, request);
  }

  void add_gradient(double scale, const AtomArray &target) override
  {
    add_to(target, 3, [&](const AtomArray &array) { inner_->add_gradient(scale, array); });
  }

  void add_counts(const AtomArray &target) override
  {
    add_to(target, 1, [&](const AtomArray &array) { inner_->add_counts(array); });
  }

private:
  // A reduction needs all of group1, so then only group2 may be filtered.
  int find_lone_side(const Atoms &atoms)
  {
    for (int side = 0; side < (settings_.reduction.kind == Reduction::Kind::sum ? 2 : 1); ++side) {
      const GroupSettings &group = settings_.groups.side[side];
      if (settings_.groups.side[1 - side].role != Role::atoms) continue;
      if (group.role != Role::atoms) return side;
      find_members(atoms, group.bit, chosen_);
      if (ranks_.sum(static_cast<double>(chosen_.size())) == 1) return side;
    }
    return -1;
  }

  // Leaves the lone side's atoms in chosen_.
  std::optional<Vec3d> find_site(const Frame &frame)
  {
    const GroupSettings &group = settings_.groups.side[lone_side_];
    const Vec3d *edge = frame.box.edge;
    if (edge[1].x != 0 || edge[2].x != 0 || edge[2].y != 0) return {};
    find_members(frame.atoms, group.bit, chosen_);
    if (group.role == Role::point) return group.point;

    double sums[4] = {};
    for (const int i : chosen_) {
      const bool centre = group.role == Role::centre;
      const double mass = centre && needs().masses ? frame.atoms.mass(i) : 1;
      const Vec3d image = centre ? frame.atoms.image_flags(i) : Vec3d{};
      for (int axis = 0; axis < 3; ++axis)
        sums[axis] += mass * (frame.atoms.position[i][axis] + image[axis] * edge[axis][axis]);
      sums[3] += mass;
    }
    ranks_.sum(sums, 4);
    if (group.role == Role::atoms ? sums[3] != 1 : !(sums[3] > 0)) return {};
    return Vec3d{sums[0], sums[1], sums[2]} * (1 / sums[3]);
  }

  // Ranks need not agree: the engine gets the same sum from a rank that keeps all its atoms.
  bool choose_atoms(const Frame &frame, const Vec3d &site)
  {
    const AtomArray &position = frame.atoms.position;
    if (position.values.single || position.atom_stride != 3 || position.column_stride != 1)
      return false;
    const auto period = [&](int axis) {
      return frame.box.periodic[axis] ? frame.box.edge[axis][axis] : 0;
    };
    // The slack covers the rounding of the site and of the scan.
    const double reach = settings_.function.reach() * (1 + 1e-6) + 1e-9 * std::sqrt(norm2(site));
    const NearScan scan{static_cast<const double *>(position.values.data),
                        position.count,
                        site,
                        {period(0), period(1), period(2)},
                        reach};
    int found = kernels_.find_near(scan, near_.data(), static_cast<int>(near_.size()));
    if (found > static_cast<int>(near_.size())) {
      near_.resize(std::size_t{2} * found);
      found = kernels_.find_near(scan, near_.data(), found);
    }
    const int lone_bit = settings_.groups.side[lone_side_].bit;
    const int other_bit = settings_.groups.side[1 - lone_side_].bit;
    for (int k = 0; k < found; ++k) {
      const int mask = frame.atoms.mask[near_[k]];
      if ((mask & other_bit) != 0 && (mask & lone_bit) == 0) chosen_.push_back(near_[k]);
    }
    return found >= 0;
  }

  template <class Add> void add_to(const AtomArray &target, int columns, const Add &add)
  {
    if (!filtered_) {
      add(target);
      return;
    }
    gained_.assign(chosen_.size() * columns, 0);
    add({{gained_.data()}, static_cast<int>(chosen_.size()), columns});
    const double *gained = gained_.data();
    for (const int atom : chosen_)
      for (int column = 0; column < columns; ++column) target.add(atom, column, *gained++);
  }

  std::unique_ptr<Variable> inner_;
  CoordinationSettings settings_;
  Communicator &ranks_;
  const HostKernels &kernels_;
  bool sides_known_ = false;
  int lone_side_ = -1; // Negative if neither is.
  bool filtered_ = false;
  std::vector<int> near_, chosen_;
  Subset subset_;
  std::vector<double> gained_;
};

} // namespace

std::unique_ptr<Variable> with_nearby_filter(std::unique_ptr<Variable> variable,
                                             const CoordinationSettings &settings,
                                             Communicator &ranks, const HostKernels &kernels)
{
  if (settings.groups.within_one_group() || settings.function.cutoff == no_cutoff ||
      settings.path == Path::tiles)
    return variable;
  return std::make_unique<NearbyFilter>(std::move(variable), settings, ranks, kernels);
}

} // namespace gpucoord
