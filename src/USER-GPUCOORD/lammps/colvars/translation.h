// From the text of a Colvars component to the keywords of compute gpucoord.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpucoord {

enum class CoordinationKind : std::uint8_t { two_groups, one_group, two_centres };

// In the order of CoordinationKind.
constexpr const char *coordination_names[] = {"coordNum", "selfCoordNum", "groupCoord"};

struct Translation {
  std::string keywords;
  std::string obstacle;          // Empty unless the component must stay with Colvars.
  std::vector<std::string> keys; // Those of the component's that have been read.
  double upper_boundary = 1;     // As Colvars would set it.
  bool has_tolerance = false;
};

// It makes no atom groups of Colvars', whose set-up is quadratic.
class Translator {
public:
  explicit Translator(bool unwraps) : unwraps_(unwraps) {}

  Translation translate(CoordinationKind kind, const std::string &config);

private:
  struct Group {
    std::vector<int> ids; // Sorted. Empty for a dummy atom.
    std::string text;     // The list of IDs, or the dummy's position.
  };

  const Group &group(const std::string &config);
  [[nodiscard]] std::string sites(CoordinationKind kind, const Group &first, const Group &second,
                                  bool centred) const;

  bool unwraps_;
  std::map<std::string, Group> groups_; // Many variables may name the same large group.
};

} // namespace gpucoord
