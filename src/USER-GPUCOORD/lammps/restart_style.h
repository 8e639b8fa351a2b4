#pragma once

#include "lammps/style_name.h"

#include "fix.h"
#include "modify.h"

namespace gpucoord {

// LAMMPS hands a fix its restart record only if the style is spelt the same, and records must pass
// between plain and /kk runs. So this respells the record's, before LAMMPS compares them.
struct RestartStyle : LAMMPS_NS::Modify {
  // True if the fix has a record of that style.
  static bool adopt(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix &fix, const std::string &style)
  {
    bool found = false;
    char **ids = lmp->modify->*&RestartStyle::id_restart_global;
    char **styles = lmp->modify->*&RestartStyle::style_restart_global;
    for (int k = 0; k < lmp->modify->nfix_restart_global; ++k) {
      if (std::string(ids[k]) != fix.id || without_kk(styles[k]) != style) continue;
      delete[] styles[k];
      styles[k] = LAMMPS_NS::utils::strdup(LAMMPS_NS::utils::strip_style_suffix(fix.style, lmp));
      found = true;
    }
    return found;
  }

  // Writes a shorter style over the fix's own, which is the last thing that LAMMPS has written.
  static bool respell(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix &fix, std::string style,
                      FILE *file)
  {
    style.resize(LAMMPS_NS::utils::strip_style_suffix(fix.style, lmp).size() + 1, '\0');
    return fseek(file, -static_cast<long>(style.size()), SEEK_CUR) == 0 &&
           fwrite(style.data(), style.size(), 1, file) == 1;
  }
};

} // namespace gpucoord
