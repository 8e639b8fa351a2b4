#pragma once

#include "core/communicator.h"
#include "neighbor/site_list.h"

#include "lammps.h"

namespace gpucoord {

// If a centre's atoms would be more compact but for its image flags. Collective.
void warn_if_split(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const SitePart &centre,
                   Communicator &ranks);

} // namespace gpucoord
