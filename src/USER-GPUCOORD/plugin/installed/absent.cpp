// Stands in for Colvars and Lepton, where a plugin is built without any of LAMMPS's sources.
#include "input/expression.h"
#include "lammps/bias_driver.h"

namespace gpucoord {
namespace {

[[noreturn]] void refuse(const std::string &feature, const std::string &instead)
{
  throw Failure(feature +
                " needs LAMMPS's sources, and this plugin was built without them. Build it with -D "
                "LAMMPS_TREE=FOLDER, or " +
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

} // namespace gpucoord
