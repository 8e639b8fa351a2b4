#include "host/shortlist.h"

#include "core/failure.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {

void Shortlist::update(const Frame &frame, const Vec3d &site, double reach, int bit,
                       int unwanted_bit)
{
  if (still_holds(frame, site, reach)) return;
  kept_.reset();
  failure_point("shortlist");
  // A leash each for an atom and for the site, and half of one for the box.
  const double radius = reach + (frame.leash.starts ? 2.5 * frame.leash.length : 0);
  const double with_rounding = radius * (1 + 1e-6) + 1e-9 * norm(site);
  find_in_block(frame, site, with_rounding);

  // A NaN stays, to be reported.
  const NearestImage nearest(frame.box, with_rounding);
  const auto is_idle = [&](int i) {
    return (frame.atoms.mask[i] & bit) == 0 || (frame.atoms.mask[i] & unwanted_bit) != 0 ||
           norm2(nearest(frame.atoms.position[i] - site)) > with_rounding * with_rounding;
  };
  atoms_.erase(std::remove_if(atoms_.begin(), atoms_.end(), is_idle), atoms_.end());

  if (!frame.leash.starts) return;
  const Lattice lattice = Lattice::of(frame.box);
  const Vec3d wrapped = lattice.wrap(site, frame.box.lo);
  kept_ = {frame.leash.epoch, lattice, wrapped, radius, frame.box.distance_bound(wrapped)};
}

// Whether no atom that the scan left out can have come within reach.
bool Shortlist::still_holds(const Frame &frame, const Vec3d &site, double reach) const
{
  if (!kept_ || kept_->epoch != frame.leash.epoch) return false;
  const Lattice lattice = Lattice::of(frame.box);
  const Vec3d moved = site - kept_->site;
  double strain = 0;
  for (int k = 0; k < 3; ++k)
    strain += norm(lattice.vector[k] - kept_->lattice.vector[k]) * norm(lattice.dual[k]);
  const double closing = frame.leash.length + norm(moved - lattice.nearby_vector(moved)) +
                         strain * (kept_->extent + kept_->radius);
  return reach + closing <= kept_->radius;
}

// Lists all atoms where the quick scan can't serve.
void Shortlist::find_in_block(const Frame &frame, const Vec3d &site, double radius)
{
  const AtomArray &position = frame.atoms.position;
  const Vec3d *edge = frame.box.edge;
  const auto period = [&](int axis) { return frame.box.periodic[axis] ? edge[axis][axis] : 0; };
  // Along an axis that another edge leans towards, any atom may have a near image.
  const NearScan scan{static_cast<const double *>(position.values.data),
                      position.count,
                      site,
                      {period(0), period(1), period(2)},
                      {edge[1].x == 0 && edge[2].x == 0 ? radius : HUGE_VAL,
                       edge[2].y == 0 ? radius : HUGE_VAL, radius}};
  const bool flat =
      !position.values.single && position.atom_stride == 3 && position.column_stride == 1;
  atoms_.resize(atoms_.capacity());
  const auto room = static_cast<int>(atoms_.size());
  const int found = flat ? kernels_.find_near(scan, atoms_.data(), room) : -1;
  if (found > room) atoms_.reserve(std::size_t{2} * found);
  atoms_.resize(found < 0 ? position.count : found);
  if (found < 0) std::iota(atoms_.begin(), atoms_.end(), 0);
  if (found > room) kernels_.find_near(scan, atoms_.data(), found);
}

} // namespace gpucoord
