#include "plumed/translate/gradient_plan.h"

#include "core/failure.h"
#include "neighbor/construction_pass.h"
#include "plumed/read/keywords.h"

#include <algorithm>
#include <charconv>
#include <numeric>

namespace gpucoord {

namespace {

// Each is an action of PLUMED's, on every step.
constexpr std::size_t most_slopes = 600;

// One, unless it is a plain positive number.
std::int64_t stride_of(const PlumedAction &action, const std::string &key)
{
  const std::string text = action.value(key);
  std::int64_t number = 1;
  const char *end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end && number > 0 ? number : 1;
}

std::int64_t stride_of_products(const PlumedAction &reader, const StandIns &stand_ins)
{
  if (reader.name == "DUMPPROJECTIONS") return stride_of(reader, "STRIDE");
  if (reader.has({"ADAPTIVE=GEOM"}))
    return reader.has({"FREQUENCY_ADAPTIVE"}) ? 1 : stride_of(reader, "PACE");
  // A weight is calculated for those who take it.
  std::int64_t stride = 0;
  for (const std::string &start : {reader.label, std::string("*"), std::string("(")})
    for (const auto &[name, mention] : stand_ins.uses.mentions(start)) {
      const PlumedAction &user = *mention.action;
      if (&user <= &reader || (start == reader.label && name.substr(0, name.find('.')) != start))
        continue;
      stride = std::gcd(stride, user.writes_rows() || user.is({"HISTOGRAM", "AVERAGE"})
                                    ? stride_of(user, "STRIDE")
                                    : 1);
    }
  return std::max<std::int64_t>(stride, 1);
}

void require_unnoticed(const StandIns &stand_ins)
{
  for (const PlumedAction &action : stand_ins.actions)
    if (action.is({"FIT_TO_TEMPLATE", "RESET_CELL"}))
      throw Failure("PLUMED forms those in the frame of " + action.name);
  for (const auto &[name, mention] : stand_ins.uses.mentions("*"))
    if (name == "*.x" || name == "*.y" || name == "*.z" ||
        (stand_ins.is_2_10 && (name == "*" || name == "*.*")))
      throw Failure("ARG=" + name + " would take the actions that we add for those");
  for (const std::string &name :
       {GradientPlan::position_name(0) + ".x", GradientPlan::slope_name(0, 0)})
    if (const std::string pattern = stand_ins.uses.pattern_matching(name); !pattern.empty())
      throw Failure("ARG=" + pattern + " would take the actions that we add for those");
}

} // namespace

Words GradientPlan::function_of(const std::string &value, std::size_t feed) const
{
  std::string arguments = "ARG=" + value;
  std::string variables = "VAR=v";
  std::string function = "FUNC=v";
  for (std::size_t term = 0; term < terms(); ++term) {
    const std::string slope = "s" + std::to_string(term);
    const std::string x = "x" + std::to_string(term);
    arguments +=
        "," + slope_name(feed, term) + "," + position_name(term / 3) + "." + "xyz"[term % 3];
    variables += "," + slope + "," + x;
    // The bracket is exactly zero, and its derivative is one.
    function += "+" + slope + "*(" + x + "-floor(" + x + "*2^200)/2^200)";
  }
  return {"CUSTOM", arguments, variables, function, "PERIODIC=NO"};
}

std::optional<std::vector<std::int64_t>> atoms_of(const PlumedAction &action, PlumedSites &sites,
                                                  PlumedOracle &oracle, int replica)
try {
  static const std::set<std::string> simple = {"ANGLE",   "CELL",     "DIPOLE",   "DISTANCE",
                                               "ENERGY",  "GYRATION", "POSITION", "PUCKERING",
                                               "TORSION", "VOLUME"};
  std::vector<std::int64_t> ids;
  if (!needs_atoms(action) || only_prepares_atoms(action) || action.writes_rows()) return ids;
  if (simple.count(action.name) == 0 || action.has({"ATOMS1=", "ATOM1=", "GROUP1="})) return {};
  PlumedKeywords in(action, oracle, replica);
  for (const char *key :
       {"ATOMS", "ATOM", "GROUP", "VECTOR1", "VECTOR2", "VECTORA", "VECTORB", "AXIS"}) {
    const std::optional<Words> entries = in.list(key);
    if (!entries) continue;
    for (const SitePart &part : sites.resolve(*entries)) {
      for_each_id(part.ids, [&](std::int64_t id) { ids.push_back(id); });
      if (!part.construction) continue;
      const ConstructionPass pass(part.construction, {part.step});
      ids.insert(ids.end(), pass.atom_ids().begin(), pass.atom_ids().end());
    }
  }
  return ids;
} catch (const Failure &) {
  return {};
}

GradientPlan plan_gradients(const StandIns &stand_ins, const AtomsOfActions &known)
{
  GradientPlan plan;
  std::size_t feed = 0;
  for (const auto &[index, translation] : stand_ins.taken) {
    const bool is_read = !stand_ins.uses.need_of_products(index).empty();
    if (is_read && !stand_ins.readers_by_atom(index).empty())
      throw Failure("PLUMED would form those from values by atom");
    for (std::size_t k = 0; k < translation.values.size(); ++k, ++feed)
      if (is_read) plan.feeds.push_back(feed);
  }
  if (plan.feeds.empty()) return plan;
  require_unnoticed(stand_ins);

  std::set<std::int64_t> shared;
  for (std::size_t k = 0; k < stand_ins.actions.size(); ++k) {
    const PlumedAction &action = stand_ins.actions[k];
    if (reads_products(action))
      plan.stride = std::gcd(plan.stride, stride_of_products(action, stand_ins));
    if (!stand_ins.stays(action) || stand_ins.uses.need_of_products(k).empty()) continue;
    const auto atoms = known.find(k);
    if (atoms == known.end())
      throw Failure("they include those of " + action.title() + ", which we don't compute");
    shared.insert(atoms->second.begin(), atoms->second.end());
  }
  plan.atoms.assign(shared.begin(), shared.end());
  plan.shared = shared.size();
  for (std::int64_t id = 1; 3 * plan.atoms.size() < plan.terms() && id <= stand_ins.atom_count;
       ++id)
    if (shared.count(id) == 0) plan.atoms.push_back(id);
  if (plan.terms() * plan.feeds.size() > most_slopes || 3 * plan.atoms.size() < plan.terms())
    throw Failure("the " + std::to_string(plan.shared) +
                  " atoms of PLUMED's own variables are too many for " +
                  std::to_string(plan.feeds.size()) + " of ours");
  return plan;
}

} // namespace gpucoord
