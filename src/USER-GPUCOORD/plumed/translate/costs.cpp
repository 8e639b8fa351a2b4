#include "plumed/translate/costs.h"

#include "plumed/translate/input.h"
#include "plumed/translate/sites.h"

#include <algorithm>
#include <cstdlib>

namespace gpucoord {
namespace {

// Their cost grows only with the length of their lists.
bool is_linear(const PlumedAction &action)
{
  static const std::set<std::string> names = {
      "ALPHABETA", "ALPHARMSD", "ANGLE",    "CAVITY",          "CONTACTMAP",  "DIHCOR",
      "DIPOLE",    "DISTANCE",  "GYRATION", "FIT_TO_TEMPLATE", "MOLECULES",   "PLANES",
      "POSITION",  "PUCKERING", "TORSION",  "TETRAHEDRALPORE", "TORSIONS",    "MASS",
      "CHARGE",    "MASSES",    "CHARGES",  "GYRATION_TENSOR", "CENTER_FAST", "JCOUPLING"};
  return names.count(action.name) != 0 || only_prepares_atoms(action) || action.writes_rows();
}

bool sums_over_pairs(const PlumedAction &action)
{
  const bool is_matrix = action.name.find("_MATRIX") != std::string::npos && !action.has({"ARG"});
  return is_matrix || action.has({"SPECIES", "GROUP=", "GROUPA=", "BRIDGING_ATOMS="}) ||
         action.is({"EEFSOLV", "PAIRENTROP", "PIV", "RDF", "SANS", "SASA_", "SAXS", "SPRINT"});
}

// So many atoms have over a hundred pairs.
bool lists_many_atoms(const std::string &word, const std::set<std::string> &groups)
{
  constexpr long many = 16;
  long count = 0;
  for (const std::string &entry : split_list(value_of(word))) {
    if (groups.count(entry) != 0 || entry == "@mdatoms" || entry == "@allatoms") return true;
    const std::size_t dash = entry.find('-');
    const bool is_range =
        dash != entry.npos && dash > 0 && entry.find_first_not_of("0123456789-:") == entry.npos;
    count += is_range ? std::labs(std::strtol(&entry[dash + 1], nullptr, 10) -
                                  std::strtol(entry.c_str(), nullptr, 10)) +
                            1
                      : static_cast<long>(entry.find('.') == entry.npos);
    if (count >= many) return true;
  }
  return false;
}

} // namespace

std::string sign_of_cost(const PlumedAction &action, const std::set<std::string> &groups)
{
  if (is_linear(action)) return "";
  if (sums_over_pairs(action)) return "we have no such variable";
  const auto is_long_list = [&](const std::string &word) {
    const std::string key = key_of(word);
    return key != "LABEL" && key.find("FILE") == key.npos && lists_many_atoms(word, groups);
  };
  if (needs_atoms(action) && std::any_of(action.words.begin(), action.words.end(), is_long_list))
    return "we don't know this action, which takes many atoms and may sum over their pairs";
  return "";
}

bool has_work_for_ranks(const std::vector<PlumedAction> &actions)
{
  std::set<std::string> groups;
  for (const PlumedAction &action : actions) {
    if (action.name == "GROUP") groups.insert(action.label);
    const bool adds_up_hills =
        action.is({"OPES_METAD"}) || (action.is({"METAD", "PBMETAD"}) && !action.has({"GRID_MIN"}));

    if (adds_up_hills || !sign_of_cost(action, groups).empty()) return true;
  }
  return false;
}

} // namespace gpucoord
