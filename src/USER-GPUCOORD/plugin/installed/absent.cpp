// Stands in for the files that need headers which LAMMPS doesn't install. Those of another release
// would compile, but their classes may have another layout.
#include "input/expression.h"
#include "lammps/bias_driver.h"
#include "lammps/internals.h"

#include "update.h"

namespace gpucoord {
namespace {

[[noreturn]] void refuse(const std::string &feature, const std::string &instead)
{
  throw Failure(feature +
                " needs LAMMPS's sources, and this plugin was built for an installed LAMMPS, such "
                "as pip's. Build USER-GPUCOORD with a LAMMPS source tree, or " +
                instead);
}

} // namespace

Expression parse_expression(const std::string & /*text*/)
{
  refuse("a custom switching function or variable", "use a built-in one");
}

std::unique_ptr<BiasDriver> make_colvars_driver(LAMMPS_NS::LAMMPS * /*lmp*/,
                                                const std::string & /*who*/, WarnOnce & /*warn*/,
                                                Arguments & /*arguments*/, bool /*prefer_device*/)
{
  refuse("'colvars'", "use LAMMPS's own fix colvars");
}

Bins internals::bins(const LAMMPS_NS::LAMMPS * /*lmp*/) { return {}; }

std::optional<Vec3d> internals::fixed_point(LAMMPS_NS::Fix & /*fix*/) { return {}; }

int internals::respa_levels(const LAMMPS_NS::LAMMPS *lmp)
{
  const bool minimizes = lmp->update->whichflag == 2;
  if (minimizes || std::string(lmp->update->integrate_style).rfind("respa", 0) != 0) return 0;
  refuse("run_style respa", "use run_style verlet");
}

// No run under rRESPA gets past respa_levels().
void internals::load_respa_forces(LAMMPS_NS::LAMMPS * /*lmp*/, int /*level*/) {}
void internals::store_respa_forces(LAMMPS_NS::LAMMPS * /*lmp*/, int /*level*/) {}

} // namespace gpucoord
