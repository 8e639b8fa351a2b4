#include "engine/known_answers.h"

#include <string_view>
#include <tuple>

namespace engine_test {

oracle::Answer known_answer(const oracle::System &system, const std::string &definition)
{
  // A file may have other pairs by the next test.
  if (definition.find(" pairs ") != std::string::npos) return oracle::evaluate(system, definition);
  static_assert(sizeof(oracle::Atom) == 64, "padding would spoil the hash");
  const std::string_view atoms(reinterpret_cast<const char *>(system.atoms.data()),
                               system.atoms.size() * sizeof(oracle::Atom));
  const auto key = std::tuple(definition, std::hash<std::string_view>{}(atoms), system.lo,
                              system.edge, system.periodic, system.group_bit);
  static std::map<decltype(key), oracle::Answer> known;
  const auto found = known.find(key);
  if (found != known.end()) return found->second;
  return known.emplace(key, oracle::evaluate(system, definition)).first->second;
}

} // namespace engine_test
