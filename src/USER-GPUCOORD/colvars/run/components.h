// The Colvars components whose values come from our engine.
#pragma once

#include "colvars/read/settings.h"
#include "colvars/run/takeover_check.h"

namespace gpucoord {

// Where a component finds its value and leaves its slope.
struct ComponentPort {
  std::string colvar;
  std::string compute;      // Its ID, unless the component has been taken over.
  CoordNum sum;             // Only if it has.
  std::size_t variable = 0; // Among those of the fix.
  double value = 0;
  double slope = 0;
};

struct MadeComponents {
  std::vector<std::shared_ptr<ComponentPort>> ports;
  std::vector<std::string> log, warnings;
};

// Has Colvars read the configuration that is waiting, and make our components for it.
MadeComponents read_components(const ColvarsSettings &settings, ColvarsProxy &proxy,
                               const GatherSample &gather);

} // namespace gpucoord
