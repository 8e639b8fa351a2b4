// Image flags are often missing or stale, and a centre that follows them then lies in the wrong
// place.
#pragma once

#include "core/communicator.h"
#include "lammps/placement.h"

namespace gpucoord {

// What may have split a centre. Within a run, only a dynamic group's new members can.
enum class CentreCheck : std::uint8_t { set_up, rerun_frame, new_members };

// Under 'whole auto', has a chain join each centre that the flags split, and raises an error where
// that wouldn't help. Other such centres get a warning in a set-up. Collective.
void mend_split_centres(LAMMPS_NS::LAMMPS *lmp, const Handles &handles, Communicator &ranks,
                        CentreCheck check);

} // namespace gpucoord
