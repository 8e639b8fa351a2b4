// Stands in for this folder and colvars/ where LAMMPS lacks the COLVARS package.
#include "lammps/bias_driver.h"

namespace gpucoord {

std::unique_ptr<BiasDriver> make_colvars_driver(LAMMPS_NS::LAMMPS * /*lmp*/,
                                                const std::string & /*who*/, WarnOnce & /*warn*/,
                                                Arguments & /*arguments*/, bool /*prefer_device*/)
{
  throw Failure("'colvars' needs LAMMPS's COLVARS package: build LAMMPS with -D PKG_COLVARS=on, "
                "and then any plugin anew");
}

} // namespace gpucoord
