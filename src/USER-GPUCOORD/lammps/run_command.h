// What a style can't do from its own hooks, since they see neither the start of a run command with
// 'pre no', nor the end of one with 'every', nor that of a rerun's frame. So those are wrapped.
#pragma once

#include "lammps.h"

namespace gpucoord {

// A fix or compute of ours has come or gone. The next run command sets up, even with 'pre no'.
void note_redefinition(LAMMPS_NS::LAMMPS *lmp);
void note_init(LAMMPS_NS::LAMMPS *lmp);

// Throws if steps are taken without that set-up, as within 'run every'.
void require_init(LAMMPS_NS::LAMMPS *lmp);

// Until these are called, the commands are LAMMPS's own.
void wrap_run_command(LAMMPS_NS::LAMMPS *lmp);
void wrap_rerun_command(LAMMPS_NS::LAMMPS *lmp);

bool is_rerun(const LAMMPS_NS::LAMMPS *lmp);

// Ends the current command's run after this step, and no later run. Collective.
void stop_run(LAMMPS_NS::LAMMPS *lmp);
[[nodiscard]] bool run_is_stopped(LAMMPS_NS::LAMMPS *lmp);

// From post_run, which may end only one stretch of a command.
void note_end_of_steps(LAMMPS_NS::LAMMPS *lmp);

} // namespace gpucoord
