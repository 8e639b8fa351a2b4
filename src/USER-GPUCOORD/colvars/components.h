// The Colvars components whose values come from our engine.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace gpucoord {

class TakeoverCheck;
struct ImageTally;

// Where a component finds its value and leaves its slope. The component owns it.
struct ComponentPort {
  std::string colvar;
  std::string definition; // c_ID, or else the keywords of compute gpucoord.
  bool has_centre_of_atoms = false;
  double cutoff = 0; // Of one that has been taken over.
  double value = 0;
  double slope = 0;
};

enum class ColvarsTakeover : std::uint8_t { automatic, all, none };

struct ComponentRules {
  ColvarsTakeover takeover = ColvarsTakeover::automatic;
  bool unwraps = true;
};

struct MadeComponents {
  std::vector<std::weak_ptr<ComponentPort>> ports;
  std::vector<std::string> log, warnings;
};

// While `parse` runs, Colvars makes our components. They are appended to `made`. Those that stay
// add to `tally` for as long as they live.
void with_our_components(ComponentRules rules, MadeComponents &made, ImageTally &tally,
                         TakeoverCheck &check, const std::function<void()> &parse);

} // namespace gpucoord
