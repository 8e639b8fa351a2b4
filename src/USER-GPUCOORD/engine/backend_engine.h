#pragma once

#include "engine/coordination.h"
#include "engine/distance.h"
#include "engine/listed_pairs.h"
#include "engine/selection.h"

namespace gpucoord {

template <class Backend> class BackendEngine : public Engine {
public:
  explicit BackendEngine(typename Backend::Options options) : options_(options) {}

  std::unique_ptr<Variable> coordination(const CoordinationSettings &settings,
                                         Communicator &ranks) const override
  {
    return std::make_unique<Coordination<Backend>>(settings, ranks, options_);
  }

  std::unique_ptr<Variable> listed_pairs(const CoordinationSettings &settings,
                                         std::shared_ptr<const PairList> pairs,
                                         Communicator &ranks) const override
  {
    return std::make_unique<ListedPairs<Backend>>(settings, std::move(pairs), ranks, options_);
  }

  std::unique_ptr<Variable> distance(const DistanceSettings &settings,
                                     Communicator &ranks) const override
  {
    return std::make_unique<Distance<Backend>>(settings, ranks, options_);
  }

  std::unique_ptr<Selection> selection(Communicator &ranks) const override
  {
    return std::make_unique<PickedSelection<Backend>>(ranks, options_);
  }

protected:
  typename Backend::Options options_;
};

} // namespace gpucoord
