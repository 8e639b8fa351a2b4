#include "colvars/run/takeover_check.h"

#include "colvars/translate/pair_sums.h"
#include "colvars/versions.h"

#include "colvarcomp.h"
#include "utils.h"

#include <algorithm>

namespace gpucoord {
namespace {

using Kind = CoordNum::Kind;

// Colvars takes about 50 ns for a pair. The first components are checked whole, the next on a few
// hundred atoms, and the rest on a few dozen, until about two seconds' work is done.
constexpr double work_for_whole = 5e6;
constexpr double work_for_hundreds = 1e7;
constexpr double most_work = 4e7;

// A few sums, then Colvars' groups, which it makes in quadratic time, then the rest of its set-up.
double work_of(double first, double second, bool has_centre)
{
  const double atoms = first + second;
  const double pairs = has_centre ? first : first * (second > 0 ? second : first / 2);
  return 3 * pairs + atoms * atoms / 20 + 1e4;
}

struct Reading {
  double value = 0;
  Gradient gradient;
};

std::unique_ptr<colvar::cvc> make_stock(Kind kind)
{
  if (kind == Kind::two_groups) return std::make_unique<colvar::coordnum>();
  if (kind == Kind::one_group) return std::make_unique<colvar::selfcoordnum>();
  if (kind == Kind::hydrogen_bond) return std::make_unique<colvar::h_bond>();
  if (kind == Kind::inverse_distance) return std::make_unique<colvar::distance_inv>();
  return std::make_unique<colvar::groupcoordnum>();
}

Reading read_stock(colvar::cvc &stock, const Sample &sample)
{
  colvarproxy &proxy = *cvm::proxy;
  const std::vector<int> &ids = *proxy.get_atom_ids();
  for (std::size_t slot = 0; slot < ids.size(); ++slot) {
    const std::size_t k = sample.index_of(ids[slot]);
    const Vec3d image = as<double>(sample.images[k]);
    const Vec3d x = sample.positions[k] + sample.box.edge[0] * image.x +
                    sample.box.edge[1] * image.y + sample.box.edge[2] * image.z;
    (*proxy.modify_atom_positions())[slot].set(x.x, x.y, x.z);
    (*proxy.modify_atom_masses())[slot] = sample.masses[k];
  }
  for (cvm::atom_group *group : stock.atom_groups) group->setup();
  stock.read_data();
  stock.calc_value();
  stock.calc_gradients();
  Reading reading{stock.value().real_value, Gradient(sample.ids.size())};
  for (const cvm::atom_group *group : stock.atom_groups)
    // NOLINTNEXTLINE(modernize-loop-convert): newer groups have no iterators
    for (std::size_t k = 0; k < group->size(); ++k) {
      const auto &atom = (*group)[k];
      reading.gradient[sample.index_of(atom.id)] += Vec3d{atom.grad.x, atom.grad.y, atom.grad.z};
    }
  return reading;
}

constexpr const char *not_finite = "Colvars' own is not a finite number";

std::string unchecked(const std::string &reason)
{
  return "It has not been checked against Colvars' own, since " + reason;
}

// Empty if they agree. The bounds allow for the digits that Colvars loses near r0.
std::string difference(const Sample &sample, colvar::cvc &stock, const CoordNum &sum,
                       double spacing)
{
  const auto differs = [](const char *what, double ours, double theirs) {
    return fmt::format(
        "on a shaken copy of the atoms, its {} is {:.10g} in Colvars and {:.10g} here", what,
        theirs, ours);
  };
  SpotCheck engine({{to_colvar(sum)}}, sample);
  const auto [value, by_sum] = sum.component_of(engine.values().front());
  const Reading ours{value, engine.gradient({by_sum})};
  const Reading theirs = read_stock(stock, sample);
  if (!std::isfinite(theirs.value + norm(theirs.gradient))) return not_finite;
  if (std::abs(ours.value - theirs.value) > 1e-8 * std::abs(theirs.value) + 1e-14)
    return differs("value", ours.value, theirs.value);

  // Two gradients that have the same slopes along each other are the same. Where Colvars' gradient
  // is known to be wrong, differences of its value stand in.
  const bool by_differences = sum.form.tolerance != 0 && !has_exact_tolerance_force;
  const double step = 1e-5 * spacing;
  const double allowed = 1e-5 * norm(ours.gradient) +
                         (by_differences ? 1e-13 * (theirs.value + 1) / step : 1e-14 / spacing);
  const auto value_at = [&](const std::vector<Vec3d> &positions) {
    Sample moved = sample;
    moved.positions = positions;
    return read_stock(stock, moved).value;
  };
  for (const Gradient &along : {normalised(ours.gradient), normalised(theirs.gradient)}) {
    const double slope = by_differences
                             ? central_difference(value_at, sample.positions, along, step)
                             : dot(theirs.gradient, along);
    if (std::abs(dot(ours.gradient, along) - slope) > allowed)
      return differs("steepest slope", dot(ours.gradient, along), slope);
  }
  return "";
}

// With at most so many atoms in a group.
CoordNumText cut_down(const CoordNumText &text, const Sample &sample, std::size_t most)
{
  std::vector<SiteList> groups(text.sum.form.kind == Kind::one_group ? 1 : 2, SiteList(1));
  for (std::size_t s = 0; s < groups.size(); ++s) {
    SitePart &part = groups[s].front();
    part.ids = text.sum.ids[s];
    if (part.ids.empty()) part.kind = SitePart::Kind::point;
    part.point = part.ids.empty() ? text.sum.form.dummy : Vec3d{};
  }
  return text.with_atoms(nearby_sites(groups, sample, most));
}

} // namespace

std::string TakeoverCheck::compare(const CoordNumText &text, bool is_whole)
{
  Sample few = sample_->atoms_of({{to_colvar(text.sum)}});
  // A box that is mostly empty has a spacing far beyond the function's range.
  const Vec3d &r0 = text.sum.form.r0;
  const double spacing = std::min({sample_->spacing(), r0.x, r0.y, r0.z});
  std::string found;
  proxy_.on_spare_atoms(few.box, [&] {
    const std::unique_ptr<colvar::cvc> stock = make_stock(text.sum.form.kind);
    stock->init(text.config);
    stock->enable(colvardeps::f_cvc_gradient);
    // Colvars' gradient loses its digits for a pair very near r0, which a second shake parts.
    for (int shakes = 0; shakes < 2; ++shakes) {
      few.shake(0.1 * spacing);
      found = difference(few, *stock, text.sum, spacing);
      if (found.empty()) break;
    }
  });
  if (found == not_finite) return unchecked(found);
  if (!found.empty()) throw Obstacle(found);
  const std::string count = std::to_string(few.ids.size());
  return "Its value and gradient match Colvars' own on " +
         (is_whole ? "all its " + count + " atoms" : count + " of its atoms");
}

std::string TakeoverCheck::operator()(const CoordNumText &text)
{
  if (work_ > most_work) return unchecked("so many would take too long");
  if (!sample_) {
    sample_ = std::make_unique<Sample>(gather_());
    // A script may ask Colvars something before it has set the masses.
    for (double &mass : sample_->masses) mass = std::isnormal(mass) && mass > 0 ? mass : 1;
  }
  bool all_exist = true;
  for (const std::vector<IdRange> &ids : text.sum.ids)
    for_each_id(ids, [&](std::int64_t id) {
      all_exist = all_exist && std::binary_search(sample_->ids.begin(), sample_->ids.end(), id);
    });
  if (!all_exist) return unchecked("some of its atoms don't exist");

  const auto first = static_cast<double>(id_count(text.sum.ids[0]));
  const auto second = static_cast<double>(id_count(text.sum.ids[1]));
  const double whole = work_of(first, second, text.sum.form.is_centred);
  const double most = work_ < work_for_hundreds ? 300 : 30;
  work_ += static_cast<double>(sample_->ids.size()) / 20; // Finding its atoms among all.
  if (work_ + whole <= work_for_whole || std::max(first, second) <= most) {
    work_ += whole;
    return compare(text, true);
  }
  work_ += 4 * (first + second) + // Finding the nearby ones.
           work_of(std::min(first, most), std::min(second, most), text.sum.form.is_centred);
  return compare(cut_down(text, *sample_, static_cast<std::size_t>(most)), false);
}

} // namespace gpucoord
