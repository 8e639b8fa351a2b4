// From the text of a Colvars component to the keywords of compute gpucoord.
#pragma once

#include "graph/colvar.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpucoord {

enum class CoordinationKind : std::uint8_t { two_groups, one_group, two_centres };

// In the order of CoordinationKind.
constexpr const char *coordination_names[] = {"coordNum", "selfCoordNum", "groupCoord"};

struct ColvarsGroup {
  std::vector<int> ids; // Sorted. Empty for a dummy atom.
  Vec3d dummy{};
  std::string text; // The list of IDs, or the dummy's position.
};

struct Translation {
  std::string keywords;
  Colvar colvar;                            // What they stand for.
  std::string obstacle;                     // Empty unless the component must stay with Colvars.
  std::vector<std::string> keys;            // Those of the component's that have been read.
  std::vector<const ColvarsGroup *> groups; // They are the translator's.
  double upper_boundary = 1;                // As Colvars would set it.
  double range = 0;                         // The function's shortest r0.
  bool has_tolerance = false;
  bool keeps_pairs = false; // Colvars would renew its list of them only now and then.
  bool is_centred = false;
  bool has_centre_of_atoms = false; // Of more than one.
};

// The same component on other atoms. A dummy atom stays.
std::string with_atoms(const std::string &config, const Translation &found,
                       const std::vector<std::vector<std::int64_t>> &ids);

// It makes no atom groups of Colvars', whose set-up is quadratic.
class Translator {
public:
  explicit Translator(bool unwraps) : unwraps_(unwraps) {}

  Translation translate(CoordinationKind kind, const std::string &config);

private:
  using Group = ColvarsGroup;

  const Group &group(const std::string &config);
  static std::string sites(CoordinationKind kind, const Group &first, const Group &second,
                           bool centred);

  bool unwraps_;
  std::map<std::string, Group> groups_; // Many variables may name the same large group.
};

} // namespace gpucoord
