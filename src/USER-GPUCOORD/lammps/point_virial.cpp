#include "lammps/point_virial.h"

#include "lammps/internals.h"
#include "lammps/other_fixes.h"

#include <utility>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// One that tells its fixed point, if there is any. Null if no fix changes the box.
Fix *box_changer(const LAMMPS *lmp)
{
  Fix *changer = nullptr;
  for (Fix *fix : lmp->modify->get_fix_list()) {
    if (!changes_box(*fix)) continue;
    if (internals::fixed_point(*fix)) return fix;
    changer = fix;
  }
  return changer;
}

// A strain about the origin, and the transpose of LAMMPS's tilts.
Virial plumeds_virial(const Vec3d &point, const Vec3d &gradient)
{
  return {point.x * gradient.x, point.y * gradient.y, point.z * gradient.z,
          point.x * gradient.y, point.x * gradient.z, point.y * gradient.z};
}

} // namespace

std::optional<Vec3d> dilation_centre(LAMMPS *lmp, const Box &box)
{
  Fix *changer = box_changer(lmp);
  if (changer == nullptr) return {};
  return internals::fixed_point(*changer).value_or(middle_of(box));
}

Virial virial_of_staying(const Vec3d &point, const Vec3d &gradient, const Box &box,
                         const Vec3d &centre)
{
  // A tilt shears the box about its lower corner, moving x with y and z, and y with z.
  const Vec3d stretched = point - centre;
  const Vec3d sheared = point - box.lo;
  return {gradient.x * stretched.x, gradient.y * stretched.y, gradient.z * stretched.z,
          gradient.x * sheared.y,   gradient.x * sheared.z,   gradient.y * sheared.z};
}

void PointVirial::set_up(const Box &box)
{
  if (last_box_ && !box.same_as(*last_box_)) last_box_.reset();
  observed_centre(box);
}

std::optional<Vec3d> PointVirial::observed_centre(const Box &box)
{
  Fix *changer = box_changer(lmp_);
  if (std::exchange(last_changer_, changer) != changer) last_box_.reset();
  if (changer == nullptr || internals::fixed_point(*changer)) return dilation_centre(lmp_, box);

  // A box that grows about a place other than its middle moves that middle, and so gives it away.
  if (!last_box_) off_middle_ = {};
  const Box before = std::exchange(last_box_, box).value_or(box);
  const Vec3d growth = lengths_of(box) - lengths_of(before);
  const Vec3d shift = middle_of(box) - middle_of(before);
  for (int axis = 0; axis < 3; ++axis) {
    const double rounding = 1e-15 * (std::abs(box.lo[axis]) + lengths_of(box)[axis]);
    if (std::abs(growth[axis]) < 1e6 * rounding) continue; // The ratio needs six good digits.
    off_middle_[axis] = std::abs(shift[axis]) > rounding ? -shift[axis] / growth[axis] : 0;
  }
  return middle_of(box) + lengths_of(box) * Vec3d{off_middle_[0], off_middle_[1], off_middle_[2]};
}

Virial PointVirial::of_staying(const std::vector<FixedPointGradient> &points, const Box &box)
{
  const std::optional<Vec3d> centre = observed_centre(box);
  Virial virial{};
  for (const FixedPointGradient &point : points) {
    if (!centre && !point.part->is_anchored) continue;
    const Vec3d gradient = point.gradient * -1.0; // The sum of those on the atoms.
    const auto own = centre ? virial_of_staying(point.position, gradient, box, *centre)
                     : point.part->is_in_reset_cell ? plumeds_virial(gradient, point.position)
                                                    : plumeds_virial(point.position, gradient);
    for (int k = 0; k < virial_size; ++k) virial[k] += own[k];
  }
  return virial;
}

} // namespace gpucoord
