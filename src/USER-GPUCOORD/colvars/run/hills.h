// What Colvars' metadynamics needs to run without grids, and to be resumed.
#pragma once

namespace gpucoord {

// With 'useGrids off', Colvars drops the hills of a state that it reads, and the one in LAMMPS
// 4Feb2025 crashes. This replaces each such bias that has just been read with one that works.
void mend_gridless_metadynamics();

// Hands the hills that Colvars is holding back to their trajectory files.
void write_pending_hills();

} // namespace gpucoord
