#include "colvars/takeover_check.h"

#include "colvars/proxy.h"
#include "colvars/versions.h"

#include "colvar.h"
#include "colvarcomp.h"

#include <algorithm>
#include <iomanip>
#include <numeric>
#include <sstream>

namespace gpucoord {
namespace {

using Verdict = TakeoverCheck::Verdict;

// Colvars takes about 50 ns for a pair. The first components are checked whole, the next on a few
// hundred atoms, and the rest on a few dozen, until about two seconds' work is done.
constexpr double work_for_whole = 5e6;
constexpr double work_for_hundreds = 1e7;
constexpr double most_work = 4e7;

double work_of(double first, double second, bool has_centre)
{
  const double atoms = first + second;
  const double pairs = has_centre ? first : first * (second > 0 ? second : first / 2);
  return 3 * pairs + atoms * atoms / 20 + 1e4; // Colvars makes its groups in quadratic time.
}

struct Reading {
  double value = 0;
  std::vector<Vec3d> gradient;
};

std::unique_ptr<colvar::cvc> make_stock(CoordinationKind kind)
{
  if (kind == CoordinationKind::two_groups) return std::make_unique<colvar::coordnum>();
  if (kind == CoordinationKind::one_group) return std::make_unique<colvar::selfcoordnum>();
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
  Reading reading{stock.value().real_value, std::vector<Vec3d>(sample.ids.size())};
  for (const cvm::atom_group *group : stock.atom_groups)
    // NOLINTNEXTLINE(modernize-loop-convert): newer groups have no iterators
    for (std::size_t k = 0; k < group->size(); ++k) {
      const auto &atom = (*group)[k];
      reading.gradient[sample.index_of(atom.id)] += Vec3d{atom.grad.x, atom.grad.y, atom.grad.z};
    }
  return reading;
}

Verdict differs(const std::string &what, double ours, double stock)
{
  std::ostringstream text;
  text << std::setprecision(10) << "on a shaken copy of the atoms, its " << what << " is " << stock
       << " in Colvars and " << ours << " here";
  return {Verdict::Kind::differs, text.str()};
}

Verdict compare_on(const Sample &sample, colvar::cvc &stock, const Translation &found,
                   double spacing)
{
  SpotCheck engine({{found.colvar}}, sample);
  const Reading ours{engine.values().front(), engine.gradient({1})};
  const Reading theirs = read_stock(stock, sample);
  if (!std::isfinite(theirs.value + dot(theirs.gradient, theirs.gradient)))
    return {Verdict::Kind::unchecked, "Colvars' own is not a finite number"};
  if (std::abs(ours.value - theirs.value) > 1e-8 * std::abs(theirs.value) + 1e-14)
    return differs("value", ours.value, theirs.value);

  // Two gradients that have the same slopes along each other are the same.
  const bool by_differences = found.has_tolerance && !has_exact_tolerance_force;
  const double step = 1e-5 * spacing;
  const double allowed = 1e-5 * norm(ours.gradient) +
                         (by_differences ? 1e-13 * (theirs.value + 1) / step : 1e-14 / spacing);
  const auto value_at = [&](const std::vector<Vec3d> &positions) {
    Sample moved = sample;
    moved.positions = positions;
    return read_stock(stock, moved).value;
  };
  for (const Gradient &direction : {normalised(ours.gradient), normalised(theirs.gradient)}) {
    const double slope = by_differences
                             ? central_difference(value_at, sample.positions, direction, step)
                             : dot(theirs.gradient, direction);
    if (std::abs(dot(ours.gradient, direction) - slope) > allowed)
      return differs("steepest slope", dot(ours.gradient, direction), slope);
  }
  return {Verdict::Kind::agrees, ""};
}

// The component's text with at most so many atoms in a group.
std::string cut_down(const std::string &config, const Translation &found, const Sample &sample,
                     std::size_t most)
{
  std::vector<SiteList> lists;
  for (const ColvarsGroup *group : found.groups) {
    SitePart &part = lists.emplace_back().emplace_back();
    for (const int id : group->ids) add_id(part.ids, id);
    if (group->ids.empty()) part.kind = SitePart::Kind::point;
    part.point = group->dummy;
  }
  std::vector<std::vector<std::int64_t>> kept;
  for (const SiteList &list : nearby_sites(lists, sample, most)) {
    std::vector<std::int64_t> &ids = kept.emplace_back();
    for (const SitePart &part : list)
      if (!part.ids.empty()) ids.push_back(part.ids.front().first);
  }
  return with_atoms(config, found, kept);
}

} // namespace

Verdict TakeoverCheck::compare(CoordinationKind kind, const std::string &config, bool is_whole)
{
  const Translation found = Translator(true).translate(kind, config);
  if (!found.obstacle.empty()) return {Verdict::Kind::unchecked, found.obstacle};
  Sample few = sample_->atoms_of({{found.colvar}});
  // A box that is mostly empty has a spacing far beyond the function's range.
  const double spacing = std::min(sample_->spacing(), found.range);
  Verdict verdict{};
  proxy_.on_spare_atoms(few.box, [&] {
    const std::unique_ptr<colvar::cvc> stock = make_stock(kind);
    stock->init(config);
    stock->enable(colvardeps::f_cvc_gradient);
    // Colvars' gradient loses its digits for a pair very near r0, which a second shake parts.
    for (int shakes = 0; shakes < 2; ++shakes) {
      few.shake(0.1 * spacing);
      verdict = compare_on(few, *stock, found, spacing);
      if (verdict.kind == Verdict::Kind::agrees) break;
    }
  });
  if (verdict.kind == Verdict::Kind::agrees)
    verdict.text = std::string(is_whole ? "all its " : "") + std::to_string(few.ids.size()) +
                   (is_whole ? " atoms" : " of its atoms");
  return verdict;
}

Verdict TakeoverCheck::operator()(CoordinationKind kind, const std::string &config,
                                  const Translation &found)
{
  if (work_ > most_work) return {Verdict::Kind::unchecked, "so many would take too long"};
  if (!sample_) {
    sample_ = std::make_unique<Sample>(gather_());
    // A script may ask Colvars something before it has set the masses.
    for (double &mass : sample_->masses) mass = std::isnormal(mass) && mass > 0 ? mass : 1;
  }
  for (const ColvarsGroup *group : found.groups)
    if (!std::includes(sample_->ids.begin(),
                       std::upper_bound(sample_->ids.begin(), sample_->ids.end(),
                                        group->ids.empty() ? 0 : group->ids.back()),
                       group->ids.begin(), group->ids.end()))
      return {Verdict::Kind::unchecked, "some of its atoms don't exist"};

  const auto first = static_cast<double>(found.groups.front()->ids.size());
  const auto second =
      static_cast<double>(found.groups.size() > 1 ? found.groups[1]->ids.size() : 0);
  const double whole = work_of(first, second, found.is_centred);
  const double most = work_ < work_for_hundreds ? 300 : 30;
  work_ += static_cast<double>(sample_->ids.size()) / 20; // Finding its atoms among all.
  if (work_ + whole <= work_for_whole || std::max(first, second) <= most) {
    work_ += whole;
    return compare(kind, config, true);
  }
  work_ += 4 * (first + second) +
           work_of(std::min(first, most), std::min(second, most), found.is_centred);
  return compare(kind, cut_down(config, found, *sample_, static_cast<std::size_t>(most)), false);
}

} // namespace gpucoord
