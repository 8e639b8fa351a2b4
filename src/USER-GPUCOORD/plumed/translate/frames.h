// Where PLUMED has put the atoms by now: in which images, and in which frame. We leave the atoms
// where they are, and construct in the box's own frame whatever depends on that.
#pragma once

#include "neighbor/construction.h"
#include "neighbor/site_list.h"
#include "plumed/read/oracle.h"

#include <unordered_map>

namespace gpucoord {

class PlumedFrames {
public:
  explicit PlumedFrames(PlumedOracle &oracle) : oracle_(oracle) {}

  // These follow PLUMED's actions. The `lose` ones are for those that we can't follow, and take the
  // reason.
  void make_whole(const std::vector<std::int64_t> &chain);
  void lose_images(const std::string &reason) { lost_images_ = reason; }
  void fit(const std::string &reference_file, bool turns, bool joins, std::int64_t atom_count);
  void reset_cell();
  void lose_frame(const std::string &reason);

  [[nodiscard]] bool has_other_images() const { return !whole_.empty() || !lost_images_.empty(); }
  [[nodiscard]] bool is_moved(std::int64_t id) const { return whole_.count(id) != 0; }
  void require_images() const;
  // Whether the frame's zero has left the box's, or its axes have.
  [[nodiscard]] bool is_fitted() const
  {
    return origin_ != Construction::none || !lost_frame_.empty();
  }
  [[nodiscard]] bool is_turned() const
  {
    return axes_ != Construction::none || !lost_frame_.empty();
  }

  // These return steps of the construction. The second joins each to the one before it.
  int atom(std::int64_t id);
  std::vector<int> joined(std::vector<int> steps);
  int place_in_frame(const Vec3d &position);
  [[nodiscard]] Construction &construction() const { return *construction_; }

  [[nodiscard]] SitePart point_at(int step) const;
  [[nodiscard]] SiteList axes() const; // Of a frame that is turned.

private:
  void require_frame() const;

  PlumedOracle &oracle_;
  std::shared_ptr<Construction> construction_ = std::make_shared<Construction>();
  std::unordered_map<std::int64_t, int> whole_; // The atoms that may be in another image.
  int origin_ = Construction::none;
  int axes_ = Construction::none;
  std::string lost_images_, lost_frame_;
};

} // namespace gpucoord
