#include "lammps/errors.h"

#include "comm.h"

namespace gpucoord {

void warn(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const std::string &text, const char *file,
          int line)
{
  if (lmp->comm->me == 0) lmp->error->warning(file, line, who + ": " + text);
}

} // namespace gpucoord
