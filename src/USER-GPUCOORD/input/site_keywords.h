// The keywords that say what the two sides are.
#pragma once

#include "core/arguments.h"
#include "graph/colvar.h"

namespace gpucoord {

// X Y Z, each a number or v_name.
SitePart parse_point(Arguments &in, const std::string &what);

class SiteParser {
public:
  SiteParser(Arguments &arguments, const std::string &group) : in_(arguments)
  {
    side[0].group = group;
  }

  // These read the keyword's values, and return false if it is not theirs. The second also knows
  // those that only a sum over neighbours has.
  bool read(const std::string &key);
  bool read_for_neighbors(const std::string &key);

  [[nodiscard]] bool has_second() const;
  [[nodiscard]] bool is_centred(int s) const { return (centres_ >> s & 1U) != 0; }

  // Makes the part a centre in the way that `weight` and `whole` ask for.
  void centre(SitePart &part, bool per_molecule) const;
  void centre_side(int s, bool per_molecule);

  // Checks the keywords of a sum over neighbours against each other, and applies `center`.
  void settle_neighbors();

  Sides finish(bool has_second);

  SitePart side[2];

private:
  enum class Joining : std::uint8_t { automatic, flags, chain };

  Arguments &in_;
  std::size_t centres_ = 0; // A bit for each side.
  bool exclude_molecules_ = false;
  bool equal_weights_ = false;
  Joining whole_ = Joining::automatic;
  bool periodic_ = true;
};

} // namespace gpucoord
