#include "lammps/errors.h"

#include "comm.h"

namespace gpucoord {

void warn(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const std::string &text)
{
  if (lmp->comm->me == 0) lmp->error->warning(FLERR, who + ": " + text);
}

} // namespace gpucoord
