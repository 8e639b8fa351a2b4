#include "host/lone_side.h"

namespace gpucoord {

LoneSide::LoneSide(const GroupPair &groups, int side)
    : group_(groups.side[side]), needs_(groups.needs())
{
}

bool LoneSide::locate(const Frame &frame, const Vec3d &origin, Communicator &ranks)
{
  if (group_.role == Role::point) {
    position_ = group_.point - origin;
    return true;
  }
  const Atoms &atoms = frame.atoms;
  if (frame.leash.epoch == 0 || frame.leash.epoch != epoch_) find_members(atoms);
  epoch_ = frame.leash.epoch;

  double sums[5] = {}; // The centre's, and the molecule.
  for (Member &member : members_) {
    const int i = member.atom;
    if (needs_.masses) member.weight = atoms.mass(i);
    if (needs_.molecules) sums[4] += static_cast<double>(atoms.molecule[i]);
    const Vec3d shift = is_atom() ? Vec3d{} : atoms.image_shift(i, frame.box.edge);
    add_to_centre(sums, member.weight, atoms.position[i] - origin + shift);
  }
  ranks.sum(sums, 5);
  total_weight_ = sums[0];
  if (is_atom() ? total_weight_ != 1 : !(total_weight_ > 0)) return false;
  position_ = centre_of(sums);
  label_ = sums[4] != 0 ? sums[4] : -1;
  return is_finite(position_);
}

void LoneSide::spread(const Vec3d &amount, const AtomArray &target) const
{
  for (const Member &member : members_)
    target.add(member.atom, amount * (member.weight / total_weight_));
}

void LoneSide::add_count(double count, const AtomArray &target) const
{
  if (is_atom() && !members_.empty()) target.add(members_.front().atom, 0, count);
}

// Quick for a rare bit.
void LoneSide::find_members(const Atoms &atoms)
{
  constexpr int block = 64;
  members_.clear();
  for (int first = 0; first < atoms.count(); first += block) {
    const int end = lesser(first + block, atoms.count());
    int any = 0;
    for (int i = first; i < end; ++i) any |= atoms.mask[i];
    for (int i = first; (any & group_.bit) != 0 && i < end; ++i)
      if ((atoms.mask[i] & group_.bit) != 0) members_.push_back({i, 1});
  }
}

} // namespace gpucoord
