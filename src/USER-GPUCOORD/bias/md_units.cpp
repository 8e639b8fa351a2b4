#include "bias/md_units.h"

#include <cmath>

namespace gpucoord {
namespace {

// Of a variable called "probe", on step 1. An EXTRACV of that name is 1.
double bias_of(const char *line, const PlumedInput &input, const MdUnits &units, double &force)
{
  const PlumedInstance probe;
  units.tell(probe);
  start_probe(probe, 2);
  for (const PlumedAction &action : input.actions)
    if (action.name == "UNITS") probe.command("readInputLine", action.line_without({}).c_str());
  for (const char *text : {line, "BIASVALUE ARG=probe"}) probe.command("readInputLine", text);

  double value = 1;
  return probe_bias(probe, 0, [&] {
    probe.command("setExtraCV probe", &value);
    probe.command("setExtraCVForce probe", &force);
  });
}

} // namespace

void MdUnits::tell(const PlumedInstance &plumed) const
{
  plumed.command("setMDEngine", "LAMMPS");
  if (natural_units) {
    plumed.command("setNaturalUnits");
    return;
  }
  plumed.command("setMDEnergyUnits", &energy_in_kj_per_mol);
  plumed.command("setMDLengthUnits", &length_in_nm);
  plumed.command("setMDTimeUnits", &time_in_ps);
  plumed.command("setMDMassUnits", &mass_in_amu);
  plumed.command("setMDChargeUnits", &charge_in_e);
}

void start_probe(const PlumedInstance &probe, int atoms, std::FILE *log)
{
  static const double timestep = 1;
  if (log != nullptr)
    probe.command("setLog", log);
  else
    probe.command("setLogFile", "/dev/null");
  probe.command("setNatoms", &atoms);
  probe.command("setTimestep", &timestep);
  probe.command("init");
}

double probe_bias(const PlumedInstance &probe, double distance,
                  const std::function<void()> &set_more)
{
  const long step = 1;
  const double cell[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const double positions[2][3] = {{0, 0, 0}, {distance, 0, 0}};
  const double ones[2] = {1, 1};
  double ignored[2][9] = {};
  probe.command("setStepLong", &step);
  probe.command("setBox", cell);
  probe.command("setPositions", positions);
  for (const char *name : {"setMasses", "setCharges"}) probe.command(name, ones);
  probe.command("setForces", ignored[0]);
  probe.command("setVirial", ignored[1]);
  set_more();
  probe.command("prepareCalc");
  probe.command("performCalcNoUpdate");
  return probe.query<double>("getBias");
}

UnitFactors measure_units(const PlumedInput &input, const MdUnits &units)
{
  double force = 0;
  const double unit_energy = bias_of("probe: EXTRACV NAME=probe", input, units, force);
  const double force_to_md = -unit_energy / force;
  return {std::cbrt(bias_of("probe: VOLUME", input, units, force) / unit_energy), force_to_md};
}

double time_to_plumed(const PlumedInput &input, const MdUnits &units)
{
  double force = 0;
  return bias_of("probe: TIME", input, units, force) /
         bias_of("probe: EXTRACV NAME=probe", input, units, force);
}

} // namespace gpucoord
