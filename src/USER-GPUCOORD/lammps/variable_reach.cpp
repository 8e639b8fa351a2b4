#include "lammps/variable_reach.h"

#include "info.h"
#include "input.h"
#include "utils.h"
#include "variable.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

bool is_harmless(const std::string &word)
{
  static const std::set<std::string> words = [] {
    const std::vector<std::string> list = utils::split_words(
        "PI version on off true false yes no step elapsed elaplong dt time vol lx ly lz xlo xhi "
        "ylo yhi zlo zhi xy xz yz sqrt exp ln log abs sign sin cos tan asin acos atan atan2 random "
        "normal ceil floor round ternary ramp stagger logfreq logfreq2 logfreq3 stride stride2 "
        "vdisplace swiggle cwiggle");
    return std::set<std::string>(list.begin(), list.end());
  }();
  return std::isdigit(static_cast<unsigned char>(word[0])) != 0 || words.count(word) != 0;
}

bool reads_atoms(LAMMPS *lmp, const std::string &name, std::set<std::string> &seen)
{
  if (!seen.insert(name).second) return false;
  const int index = lmp->input->variable->find(name.c_str());
  if (index < 0) return true;
  // The only way to a formula: "Variable[  0]: name,  style = equal,  def = formula last-value".
  const std::string info = Info(lmp).get_variable_info(index);
  if (utils::strmatch(info, "style = index,") || utils::strmatch(info, "style = loop,") ||
      utils::strmatch(info, "style = world,") || utils::strmatch(info, "style = internal,"))
    return false;
  const std::size_t definition = info.find("def =");
  if (!utils::strmatch(info, "style = equal,") || definition == std::string::npos) return true;

  std::string formula = info.substr(definition + sizeof "def =" - 1);
  formula = formula.substr(0, formula.find("(undefined)")); // The value, until it has been printed.
  const auto separates = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
  std::replace_if(formula.begin(), formula.end(), separates, ' ');
  const std::vector<std::string> words = utils::split_words(formula);
  return std::any_of(words.begin(), words.end(), [&](const std::string &word) {
    return word.rfind("v_", 0) == 0 ? reads_atoms(lmp, word.substr(2), seen) : !is_harmless(word);
  });
}

} // namespace

bool may_read_atoms(LAMMPS *lmp, const std::string &variable)
{
  std::set<std::string> seen;
  return reads_atoms(lmp, variable, seen);
}

} // namespace gpucoord
