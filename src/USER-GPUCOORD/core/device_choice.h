#pragma once

#include "core/communicator.h"
#include "core/settings.h"

namespace gpucoord {

// For atoms on the host: whether a GPU saves more than copying to and from it costs. The ranks of a
// machine are taken to share one GPU. Collective.
bool copying_to_gpu_pays(const CoordinationSettings &settings, const Frame &frame,
                         Communicator &ranks, int ranks_in_node, int threads);

} // namespace gpucoord
