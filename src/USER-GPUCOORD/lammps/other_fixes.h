// What LAMMPS's other fixes do, as far as their styles and flags tell.
#pragma once

#include "fix.h"
#include "lammps.h"
#include "modify.h"

#include <algorithm>

namespace gpucoord {

// Whether its style starts like one of these.
inline bool is_one_of(const LAMMPS_NS::Fix &fix, std::initializer_list<const char *> styles)
{
  const std::string style = fix.style;
  return std::any_of(styles.begin(), styles.end(),
                     [&](const char *start) { return style.rfind(start, 0) == 0; });
}

// Such as "fix shake stiff".
inline std::string title_of(const LAMMPS_NS::Fix &fix)
{
  return std::string("fix ") + fix.style + " " + fix.id;
}

// The first that passes the test, or null.
template <class Test> LAMMPS_NS::Fix *find_fix(const LAMMPS_NS::LAMMPS *lmp, const Test &test)
{
  for (LAMMPS_NS::Fix *fix : lmp->modify->get_fix_list())
    if (fix != nullptr && test(*fix)) return fix; // One that is being replaced is null.
  return nullptr;
}

inline bool counts_in_energy(const LAMMPS_NS::Fix &fix)
{
  return fix.energy_global_flag != 0 && fix.thermo_energy != 0;
}

inline bool changes_box(const LAMMPS_NS::Fix &fix)
{
  using LAMMPS_NS::Fix;
  return (fix.box_change & (Fix::BOX_CHANGE_SIZE | Fix::BOX_CHANGE_SHAPE)) != 0;
}

// Whether it sets the box by the pressure.
inline bool is_barostat(const LAMMPS_NS::Fix &fix)
{
  return changes_box(fix) && (is_one_of(fix, {"deform/pressure"}) ||
                              !is_one_of(fix, {"deform", "append/atoms", "srd"}));
}

// Whether it accepts moves by their energy.
inline bool is_monte_carlo(const LAMMPS_NS::Fix &fix)
{
  return is_one_of(fix, {"atom/swap", "charge/regulation", "gcmc", "gemc", "hmc", "mol/swap",
                         "neighbor/swap", "sgcmc", "widom"});
}

} // namespace gpucoord
