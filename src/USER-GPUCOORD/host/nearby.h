// A filter in front of the host engine, for one ion, centre or point with a cutoff.
//
// On a CPU such a variable costs its passes over the other group, nearly all of which is out of
// range. So the engine sees only a shortlist of the atoms nearby.
#pragma once

#include "core/variable.h"
#include "host/kernels.h"

namespace gpucoord {

// Returns `variable` itself where the filter can never apply.
std::unique_ptr<Variable> with_nearby_filter(std::unique_ptr<Variable> variable,
                                             const CoordinationSettings &settings,
                                             Communicator &ranks, const HostKernels &kernels);

} // namespace gpucoord
