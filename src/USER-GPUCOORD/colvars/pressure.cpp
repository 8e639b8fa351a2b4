#include "colvars/pressure.h"

#include "lammps/atom_access.h"
#include "lammps/other_fixes.h"
#include "lammps/point_virial.h"
#include "lammps/style_name.h"

#include "fix_nh.h"
#include "modify.h"

namespace gpucoord {
namespace {

using LAMMPS_NS::Fix;
using LAMMPS_NS::LAMMPS;

// The first fix that sets the box by the pressure, if there is one.
const Fix *find_barostat(const LAMMPS *lmp)
{
  for (const Fix *fix : lmp->modify->get_fix_list()) {
    const std::string style = without_kk(fix->style);
    if ((fix->box_change & (Fix::BOX_CHANGE_SIZE | Fix::BOX_CHANGE_SHAPE)) != 0 &&
        style != "deform" && style != "append/atoms" && style != "srd")
      return fix;
  }
  return nullptr;
}

// LAMMPS keeps a barostat's coupling protected. Its code for 'iso' is zero.
struct NoseHoover : LAMMPS_NS::FixNH {
  static bool is_isotropic(const Fix *fix)
  {
    const auto *barostat = dynamic_cast<const FixNH *>(fix);
    return barostat != nullptr && barostat->*&NoseHoover::pstyle == 0;
  }
};

// Dummy atoms stay where they are while a fix changes the box. In a fixed box they count as carried
// along, as our own points do.
Virial about_the_box(const StockVirial &found, LAMMPS *lmp)
{
  const Box box = AtomAccess(lmp, false).box();
  const std::optional<Vec3d> centre = dilation_centre(lmp, box);
  const Vec3d middle = box.lo + Vec3d{box.edge[0].x, box.edge[1].y, box.edge[2].z} * 0.5;
  const Vec3d force = centre ? found.on_atoms : found.on_atoms + found.on_dummies;
  Virial sum = virial_of_staying({}, force, box, centre.value_or(middle));
  for (int k = 0; k < virial_size; ++k) sum[k] += found.atoms[k] + (centre ? 0 : found.dummies[k]);
  return sum;
}

} // namespace

Virial virial_for_pressure(const StockVirial &found, LAMMPS *lmp, const std::string &who,
                           WarnOnce &warn)
{
  if (found.obstacle.empty()) return about_the_box(found, lmp);
  const Fix *barostat = find_barostat(lmp);
  if (found.has_right_trace && (barostat == nullptr || NoseHoover::is_isotropic(barostat))) {
    warn("the pressure is right, but not each entry of its tensor, since " + found.obstacle);
    return about_the_box(found, lmp);
  }
  const std::string reason = "Colvars' own components have no virial, since " + found.obstacle;
  if (barostat != nullptr)
    throw Failure(reason + ". But " + title_of(*barostat) + " controls the pressure: change that " +
                  "colvar, or leave the bias out of the pressure with 'fix_modify " +
                  who.substr(who.rfind(' ') + 1) + " virial no'");
  warn(reason + ", so the pressure leaves their forces out");
  return {};
}

} // namespace gpucoord
