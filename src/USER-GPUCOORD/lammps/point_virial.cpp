#include "lammps/point_virial.h"

#include "lammps/internals.h"

#include "modify.h"

namespace gpucoord {

using namespace LAMMPS_NS;

std::optional<Vec3d> dilation_centre(LAMMPS *lmp, const Box &box)
{
  std::optional<Vec3d> centre;
  for (int k = 0; k < lmp->modify->nfix; ++k) {
    Fix *fix = lmp->modify->fix[k];
    if ((fix->box_change & (Fix::BOX_CHANGE_SIZE | Fix::BOX_CHANGE_SHAPE)) == 0) continue;
    if (const std::optional<Vec3d> place = internals::fixed_point(*fix)) return place;
    centre = box.lo + Vec3d{box.edge[0].x, box.edge[1].y, box.edge[2].z} * 0.5;
  }
  return centre;
}

std::array<double, virial_size> virial_of_staying(const Vec3d &point, const Vec3d &gradient,
                                                  const Box &box, const Vec3d &centre)
{
  // A tilt shears the box about its lower corner, moving x with y and z, and y with z.
  const Vec3d stretched = point - centre;
  const Vec3d sheared = point - box.lo;
  return {gradient.x * stretched.x, gradient.y * stretched.y, gradient.z * stretched.z,
          gradient.x * sheared.y,   gradient.x * sheared.z,   gradient.y * sheared.z};
}

} // namespace gpucoord
