#pragma once

#include "lammps.h"
#include "universe.h"

#include <cstdlib>

namespace gpucoord {

// Which of a machine's GPUs this rank takes, modulo their count. `rank_in_node` counts only this
// partition's ranks, and the others can't be asked, since they may be running another script.
inline int gpu_number(const LAMMPS_NS::LAMMPS *lmp, int rank_in_node)
{
  if (lmp->universe->nworlds == 1) return rank_in_node;
  for (const char *name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
    if (const char *number = std::getenv(name))
      return static_cast<int>(std::strtol(number, nullptr, 10));
  return lmp->universe->me;
}

} // namespace gpucoord
