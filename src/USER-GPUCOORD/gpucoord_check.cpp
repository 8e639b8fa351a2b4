#include "gpucoord_check.h"

#include "lammps/errors.h"
#include "lammps/script_check.h"

void LAMMPS_NS::GpucoordCheck::command(int narg, char **arg)
{
  gpucoord::or_lammps_error(lmp, "gpucoord/check", [&] {
    if (narg != 1) throw gpucoord::Failure("it takes one word, the name of a LAMMPS script");
    gpucoord::check_script(lmp, arg[0]);
  });
}
