// The slopes of the stand-ins' short gradients. See plumed/translate/gradient_plan.h.
#pragma once

#include "core/communicator.h"
#include "graph/spot_check.h"
#include "plumed/translate/gradient_plan.h"

namespace gpucoord {

// There is a gradient for each of the plan's feeds, on this rank's atoms. The result has a row of
// terms for each. Collective.
std::vector<double> short_gradients(const GradientPlan &plan,
                                    const std::vector<Gradient> &gradients,
                                    const std::vector<std::int64_t> &ids, Communicator &ranks);

} // namespace gpucoord
