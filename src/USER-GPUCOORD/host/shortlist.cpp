#include "host/shortlist.h"

namespace gpucoord {
namespace {

// Quick for a rare bit.
void find_members(const Atoms &atoms, int bit, std::vector<int> &members)
{
  constexpr int block = 64;
  members.clear();
  for (int first = 0; first < atoms.count(); first += block) {
    const int end = lesser(first + block, atoms.count());
    int any = 0;
    for (int i = first; i < end; ++i) any |= atoms.mask[i];
    for (int i = first; (any & bit) != 0 && i < end; ++i)
      if ((atoms.mask[i] & bit) != 0) members.push_back(i);
  }
}

double length(const Vec3d &v) { return std::sqrt(norm2(v)); }

NearScan scan_around(const Frame &frame, const Vec3d &site, double radius)
{
  const Vec3d *edge = frame.box.edge;
  const auto period = [&](int axis) { return frame.box.periodic[axis] ? edge[axis][axis] : 0; };
  // The slack covers the rounding of the site and of the scan.
  const double reach = radius * (1 + 1e-6) + 1e-9 * length(site);
  // Along an axis that another edge is tilted towards, every atom may have a near image.
  return {static_cast<const double *>(frame.atoms.position.values.data),
          frame.atoms.count(),
          site,
          {period(0), period(1), period(2)},
          {edge[1].x == 0 && edge[2].x == 0 ? reach : HUGE_VAL, edge[2].y == 0 ? reach : HUGE_VAL,
           reach}};
}

} // namespace

Shortlist::Shortlist(const CoordinationSettings &settings, Communicator &ranks,
                     const HostKernels &kernels)
    : groups_(settings.groups), reach_(settings.function.reach()),
      is_sum_(settings.reduction.kind == Reduction::Kind::sum), ranks_(ranks), kernels_(kernels)
{
}

bool Shortlist::update(const Frame &frame)
{
  if (!sides_known_) find_lone_side(frame.atoms);
  if (lone_side_ < 0) return false;
  if (kept_ && kept_->epoch != frame.leash.epoch) kept_.reset();
  if (!kept_) {
    find_members(frame.atoms, groups_.side[lone_side_].bit, atoms_);
    lone_count_ = atoms_.size();
  }
  const std::optional<Vec3d> site = find_site(frame);
  return site && (still_holds(frame, *site) || scan(frame, *site));
}

// A reduction needs all of group1, so then only group2 may be shortened.
void Shortlist::find_lone_side(const Atoms &atoms)
{
  for (int side = 0; side < (is_sum_ ? 2 : 1) && lone_side_ < 0; ++side) {
    if (groups_.side[1 - side].role != Role::atoms) continue;
    const GroupSettings &group = groups_.side[side];
    find_members(atoms, group.bit, atoms_);
    if (group.role != Role::atoms || ranks_.sum(static_cast<double>(atoms_.size())) == 1)
      lone_side_ = side;
  }
  sides_known_ = true;
}

std::optional<Vec3d> Shortlist::find_site(const Frame &frame)
{
  const GroupSettings &group = groups_.side[lone_side_];
  if (group.role == Role::point) return group.point;
  const Atoms &atoms = frame.atoms;
  const bool centre = group.role == Role::centre;
  double sums[4] = {};
  for (std::size_t k = 0; k < lone_count_; ++k) {
    const int i = atoms_[k];
    add_to_centre(sums, centre && !groups_.equal_weights ? atoms.mass(i) : 1,
                  atoms.position[i] + (centre ? atoms.image_shift(i, frame.box.edge) : Vec3d{}));
  }
  ranks_.sum(sums, 4);
  if (centre ? !(sums[0] > 0) : sums[0] != 1) return {};
  return centre_of(sums);
}

// Whether no atom that the scan left out can have come within reach.
bool Shortlist::still_holds(const Frame &frame, const Vec3d &site) const
{
  if (!kept_) return false;
  const Lattice lattice = Lattice::of(frame.box);
  const Vec3d moved = site - kept_->site;
  double strain = 0;
  for (int k = 0; k < 3; ++k)
    strain += length(lattice.vector[k] - kept_->lattice.vector[k]) * length(lattice.dual[k]);
  const double closing = frame.leash.length + length(moved - lattice.nearby_vector(moved)) +
                         strain * (kept_->extent + kept_->radius);
  return reach_ + closing <= kept_->radius;
}

bool Shortlist::scan(const Frame &frame, const Vec3d &site)
{
  kept_.reset();
  const AtomArray &position = frame.atoms.position;
  if (position.values.single || position.atom_stride != 3 || position.column_stride != 1)
    return false;
  // A leash each for an atom and for the site, and half of one for the box.
  const double radius = reach_ + (frame.leash.starts ? 2.5 * frame.leash.length : 0);
  const NearScan job = scan_around(frame, site, radius);
  int found = kernels_.find_near(job, near_.data(), static_cast<int>(near_.size()));
  if (found < 0) return false;
  if (found > static_cast<int>(near_.size())) {
    near_.resize(std::size_t{2} * found);
    kernels_.find_near(job, near_.data(), found);
  }

  const NearestImage nearest(frame.box, job.reach.z);
  const int lone_bit = groups_.side[lone_side_].bit;
  const int other_bit = groups_.side[1 - lone_side_].bit;
  atoms_.resize(lone_count_);
  for (int k = 0; k < found; ++k) {
    const int i = near_[k];
    if ((frame.atoms.mask[i] & other_bit) == 0 || (frame.atoms.mask[i] & lone_bit) != 0) continue;
    // Keeps a NaN, for the engine to report.
    if (!(norm2(nearest(position[i] - site)) > job.reach.z * job.reach.z)) atoms_.push_back(i);
  }

  if (frame.leash.starts) {
    const Lattice lattice = Lattice::of(frame.box);
    const Vec3d wrapped = lattice.wrap(site, frame.box.lo);
    kept_ = {frame.leash.epoch, lattice, wrapped, radius,
             length(frame.box.bounding_size()) + length(wrapped - frame.box.bounding_lo())};
  }
  return true;
}

} // namespace gpucoord
