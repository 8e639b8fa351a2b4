// Compares a component that we would take over with Colvars' own, on a shaken copy of the atoms.
#pragma once

#include "colvars/translation.h"
#include "graph/spot_check.h"

#include <functional>

namespace gpucoord {

class ColvarsProxy;

class TakeoverCheck {
public:
  struct Verdict {
    enum class Kind : std::uint8_t { agrees, differs, unchecked } kind;
    std::string text;
  };

  // `gather` is called once at most.
  TakeoverCheck(ColvarsProxy &proxy, std::function<Sample()> gather)
      : proxy_(proxy), gather_(std::move(gather))
  {
  }

  Verdict operator()(CoordinationKind kind, const std::string &config, const Translation &found);

private:
  Verdict compare(CoordinationKind kind, const std::string &config, bool is_whole);

  ColvarsProxy &proxy_;
  std::function<Sample()> gather_;
  std::unique_ptr<Sample> sample_;
  double work_ = 0; // So far, in Colvars' time for one pair.
};

} // namespace gpucoord
