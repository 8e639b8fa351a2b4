#pragma once

#include "lammps/style_name.h"

#include "fix.h"
#include "modify.h"

namespace gpucoord {

// LAMMPS hands a fix its restart record only if the style is spelt the same, and records must pass
// between plain and /kk runs. So this respells the record's, before LAMMPS compares them.
struct RestartStyle : LAMMPS_NS::Modify {
  static void adopt(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix &fix)
  {
    char **ids = lmp->modify->*&RestartStyle::id_restart_global;
    char **styles = lmp->modify->*&RestartStyle::style_restart_global;
    for (int k = 0; k < lmp->modify->nfix_restart_global; ++k) {
      if (std::string(ids[k]) != fix.id || without_kk(styles[k]) != without_kk(fix.style)) continue;
      delete[] styles[k];
      styles[k] = LAMMPS_NS::utils::strdup(LAMMPS_NS::utils::strip_style_suffix(fix.style, lmp));
    }
  }
};

} // namespace gpucoord
