// Compares a component that we would take over with Colvars' own, on a shaken copy of the atoms.
#pragma once

#include "colvars/read/coordination.h"
#include "colvars/run/proxy.h"
#include "graph/spot_check.h"

namespace gpucoord {

using GatherSample = std::function<Sample()>;

class TakeoverCheck {
public:
  // `gather` is called once at most.
  TakeoverCheck(ColvarsProxy &proxy, const GatherSample &gather) : proxy_(proxy), gather_(gather) {}

  // Returns a sentence for the log, or throws an Obstacle if the two differ.
  std::string operator()(const CoordNumText &text);

private:
  std::string compare(const CoordNumText &text, bool is_whole);

  ColvarsProxy &proxy_;
  const GatherSample &gather_;
  std::unique_ptr<Sample> sample_;
  double work_ = 0; // So far, in Colvars' time for one pair.
};

} // namespace gpucoord
