#ifdef COMMAND_CLASS
// clang-format off
CommandStyle(gpucoord/check,GpucoordCheck);
// clang-format on
#else

#ifndef LMP_GPUCOORD_CHECK_H
#define LMP_GPUCOORD_CHECK_H

#include "command.h"

namespace LAMMPS_NS {

class GpucoordCheck : public Command {
public:
  using Command::Command;
  void command(int narg, char **arg) override;
};

} // namespace LAMMPS_NS

#endif
#endif
