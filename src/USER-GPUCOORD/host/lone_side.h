// The side of a variable that is a single site: one atom, a centre or a fixed point.
#pragma once

#include "core/communicator.h"
#include "core/settings.h"
#include "core/sweep.h"

#include <vector>

namespace gpucoord {

class LoneSide {
public:
  LoneSide(const GroupPair &groups, int side);

  // Collective. False, on all ranks, if the side is not one site in this frame.
  bool locate(const Frame &frame, const Vec3d &origin, Communicator &ranks);

  [[nodiscard]] bool is_atom() const { return group_.role == Role::atoms; }
  [[nodiscard]] const Vec3d &position() const { return position_; } // From the origin.
  [[nodiscard]] const Label &label() const { return label_; }

  // Shares the amount out among this rank's members, by weight.
  void spread(const Vec3d &amount, const AtomArray &target) const;
  void add_count(double count, const AtomArray &target) const;

private:
  struct Member {
    int atom;
    double weight;
  };

  void find_members(const Atoms &atoms);

  GroupSettings group_;
  Needs needs_;
  std::uint64_t epoch_ = 0;
  std::vector<Member> members_;
  double total_weight_ = 0;
  Vec3d position_{};
  Label label_ = -1; // Its molecule, if that is excluded.
};

} // namespace gpucoord
