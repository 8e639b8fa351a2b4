// PLUMED's virtual atoms as sites. Those that the engine can form by itself become centres, and the
// others constructed points.
#include "core/failure.h"
#include "plumed/translate/sites.h"

#include <algorithm>
#include <cmath>

namespace gpucoord {
namespace {

using Kind = SitePart::Kind;

// An engine's centre has equal weights, so an atom of weight n is listed n times. Empty unless the
// weights are small multiples of the least.
std::vector<IdRange> repeated_by_weight(const std::vector<IdRange> &ids,
                                        const std::vector<double> &weights)
{
  constexpr double most_repeats = 100;
  const double least = *std::min_element(weights.begin(), weights.end());
  const auto is_multiple = [&](double weight) {
    const double times = weight / least;
    return times <= most_repeats && std::abs(times - std::round(times)) <= 1e-14 * times;
  };
  std::vector<IdRange> repeated;
  if (!(least > 0) || !std::all_of(weights.begin(), weights.end(), is_multiple)) return repeated;
  auto weight = weights.begin();
  for_each_id(
      ids, [&](std::int64_t id) { repeated.push_back({id, 0, std::llround(*weight++ / least)}); });
  return repeated;
}

} // namespace

void PlumedSites::require_chain(std::int64_t links) const
{
  if (structure_is_whole_ && links > 1 && !oracle_.whole_keeps_list_order())
    throw Failure("after MOLINFO WHOLE, this PLUMED doesn't join a centre's atoms in the order of "
                  "their list, and we do");
}

void PlumedSites::require_in_frame(const SitePart &site) const
{
  if (site.kind != Kind::atoms && site.instance < first_in_frame_)
    throw Failure(reframed_by_ + " moves the atoms against " + virtual_atoms_[site.instance]);
}

int PlumedSites::step_of_centre(const SitePart &centre) const
{
  const auto found = step_of_centre_.find(centre);
  if (found == step_of_centre_.end())
    throw Failure("we don't know the image of one of its centres");
  return found->second;
}

std::vector<int> PlumedSites::steps_of(const SiteList &sites, bool joins)
{
  std::vector<int> steps;
  for (const SitePart &part : sites) {
    require_in_frame(part);
    if (part.kind == Kind::atoms)
      for_each_id(part.ids, [&](std::int64_t id) { steps.push_back(frames_.atom(id)); });
    else if (part.is_fixed_point())
      throw Failure("we take no virtual atom that is made of a FIXEDATOM in the box's own frame");
    else
      steps.push_back(part.construction ? part.step : step_of_centre(part));
  }
  if (!joins) return steps;
  require_chain(static_cast<std::int64_t>(steps.size()));
  return frames_.joined(std::move(steps));
}

SitePart PlumedSites::read_fixed_atom(PlumedKeywords &in)
{
  const Vec3d at = in.required_vector("AT") * oracle_.length_unit();
  if (frames_.is_fitted()) return frames_.point_at(frames_.place_in_frame(at));
  SitePart point;
  point.kind = Kind::point;
  point.is_anchored = true;
  point.point = at;
  return point;
}

SitePart PlumedSites::read_ghost(PlumedKeywords &in)
{
  const SiteList corners = gather(in.list("ATOMS").value_or(Words{}));
  if (site_count(corners) != 3) throw Failure("it needs three ATOMS");
  const Vec3d by = in.required_vector("COORDINATES") * oracle_.length_unit();
  const bool joins = oracle_.is_2_10_or_later() && !in.flag("NOPBC");
  if (!joins) frames_.require_images();
  return frames_.point_at(frames_.construction().off_triangle(steps_of(corners, joins), by));
}

bool PlumedSites::can_nest(const SiteList &members, bool equal_weights) const
{
  return std::all_of(members.begin(), members.end(), [&](const SitePart &member) {
    if (member.kind == Kind::atoms) return true;
    const bool has_its_mass = !member.equal_weights && with_set_mass_.count(member.instance) == 0;
    return member.whole == Whole::by_chain && member.inner.empty() &&
           (equal_weights || has_its_mass);
  });
}

// Its `step` is set even if it is no point.
SitePart PlumedSites::read_centre(PlumedKeywords &in, bool is_by_mass,
                                  std::optional<double> own_mass)
{
  const SiteList members = gather(in.list("ATOMS").value_or(Words{}));
  if (members.empty()) throw Failure("it has no ATOMS");
  is_by_mass = in.flag("MASS") || is_by_mass;
  const Words given = is_by_mass ? Words{} : in.list("WEIGHTS").value_or(Words{});
  is_by_mass = is_by_mass || (given == Words{"@Masses"} && oracle_.is_2_10_or_later());
  std::vector<double> weights(is_by_mass ? 0 : site_count(members), 1);
  const bool has_weights = !is_by_mass && !given.empty();
  if (has_weights && given.size() != weights.size())
    throw Failure("its WEIGHTS don't match its ATOMS");
  for (std::size_t k = 0; k < given.size() && has_weights; ++k) weights[k] = in.to_number(given[k]);
  const bool by_phases = in.flag("PHASES");
  const bool joins = !in.flag("NOPBC") && !by_phases;
  if (!joins && !by_phases) frames_.require_images();
  const int step =
      frames_.construction().centre(steps_of(members, joins), weights, by_phases, own_mass);

  SitePart centre;
  centre.kind = Kind::centre;
  centre.step = step;
  centre.equal_weights = !is_by_mass;
  centre.held_masses = frames_.construction().masses;
  centre.whole = joins ? Whole::by_chain : Whole::as_stored;
  const bool are_atoms = members.size() == 1 && members[0].kind == Kind::atoms;
  if (are_atoms && !by_phases && (joins || !frames_.has_other_images())) {
    centre.ids = has_weights ? repeated_by_weight(members[0].ids, weights) : members[0].ids;
  } else if (joins && !has_weights && can_nest(members, centre.equal_weights)) {
    for (const SitePart &member : single_sites(members)) {
      centre.ids.insert(centre.ids.end(), member.ids.begin(), member.ids.end());
      centre.inner.emplace_back(id_count(member.ids), member.equal_weights);
    }
  }
  return centre.ids.empty() ? frames_.point_at(step) : centre;
}

SitePart PlumedSites::read_virtual_atom(const PlumedAction &action)
{
  PlumedKeywords in(action, oracle_, replica_);
  const auto instance = static_cast<int>(virtual_atoms_.size());
  in.number("SET_CHARGE");
  const std::optional<double> own_mass = in.number("SET_MASS");
  if (own_mass) with_set_mass_.insert(instance);
  SitePart site = action.name == "FIXEDATOM" ? read_fixed_atom(in)
                  : action.name == "GHOST"   ? read_ghost(in)
                                             : read_centre(in, action.name == "COM", own_mass);
  in.finish();
  if (own_mass && site.construction && action.name == "FIXEDATOM")
    site.step = frames_.construction().centre({site.step}, {1}, false, own_mass);
  site.instance = instance;
  // Two centres of the same atoms must stay equal, but for their instances.
  if (site.kind == Kind::centre) {
    const int step = std::exchange(site.step, 0);
    step_of_centre_[site] = step;
    SitePart merged = site;
    merged.instance = 0;
    step_of_centre_.emplace(merged, step);
  }
  return site;
}

SiteList PlumedSites::nearest_images(const SiteList &sites, const SiteList &others)
{
  const std::vector<int> steps[2] = {steps_of(sites, false), steps_of(others, false)};
  if (steps[0].size() != steps[1].size()) throw Failure("its lists of atoms differ in length");
  SiteList images;
  for (std::size_t k = 0; k < steps[0].size(); ++k)
    images.push_back(
        frames_.point_at(frames_.construction().image_nearest_to(steps[0][k], steps[1][k])));
  return images;
}

SitePart PlumedSites::midpoint(const SiteList &ends)
{
  frames_.require_images();
  if (frames_.has_other_images() || ends.size() != 1 || ends[0].kind != Kind::atoms)
    return frames_.point_at(frames_.construction().centre(steps_of(ends, false), {1, 1}));
  SitePart centre = ends[0];
  centre.kind = Kind::centre;
  centre.equal_weights = true;
  centre.whole = Whole::as_stored;
  return centre;
}

} // namespace gpucoord
