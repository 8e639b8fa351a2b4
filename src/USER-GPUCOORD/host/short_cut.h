// The host's short cut for one ion, centre or point against a group, with a cutoff.
//
// Nearly all of the group is out of range, and after a step of the force field every cache is cold.
// So this visits a shortlist of atoms, with as little code and data as it can.
#pragma once

#include "core/variable.h"
#include "host/kernels.h"

namespace gpucoord {

// `general` serves whenever the short cut can't, and is returned itself where that is always.
std::unique_ptr<Variable> with_short_cut(std::unique_ptr<Variable> general,
                                         const CoordinationSettings &settings, Communicator &ranks,
                                         const HostKernels &kernels);

} // namespace gpucoord
