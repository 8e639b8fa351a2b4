// The MD program's units, and how they stand to those that a PLUMED input chooses.
#pragma once

#include "plumed/run/kernel.h"
#include "plumed/translate/input.h"

#include <cstdio>
#include <functional>

namespace gpucoord {

struct MdUnits {
  bool natural_units = false;
  double energy_in_kj_per_mol = 1;
  double length_in_nm = 1;
  double time_in_ps = 1;
  double mass_in_amu = 1;
  double charge_in_e = 1;

  void tell(const PlumedInstance &plumed) const;
};

// PLUMED converts neither an EXTRACV nor the force on it, so we do.
struct UnitFactors {
  double length_to_plumed;
  double force_to_md;
};

// A throwaway instance with the same UNITS shows both factors, whatever UNITS says.
UnitFactors measure_units(const PlumedInput &input, const MdUnits &units);
// One of the MD program's units of time, in the input's.
double time_to_plumed(const PlumedInput &input, const MdUnits &units);

// Starts a throwaway instance. The log is discarded unless a stream is given.
void start_probe(const PlumedInstance &probe, int atoms, std::FILE *log = nullptr);

// The bias of a throwaway instance with two atoms this far apart, in a box of unit volume.
// `set_more` may hand over further data.
double probe_bias(
    const PlumedInstance &probe, double distance, const std::function<void()> &set_more = [] {});

} // namespace gpucoord
