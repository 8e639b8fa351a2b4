// Places that a few atoms define, such as a point in a frame that is fitted to a molecule. The host
// forms them, and an engine takes them as points that move.
//
// A construction is a list of steps, each of which makes one vector from those before it. The box
// counts as periodic along every axis.
#pragma once

#include "core/box.h"

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace gpucoord {

class Construction {
public:
  static constexpr int none = -1;

  // These return the number of a step. Nothing that has been added ever changes.
  int atom(std::int64_t id);
  int image_nearest_to(int of, int other);
  // Without weights, the masses count. `by_phases` makes it the circular mean along each edge.
  int centre(std::vector<int> members, std::vector<double> weights, bool by_phases = false,
             std::optional<double> own_mass = {});
  // From the first corner: along the first side, along the triangle's normal, and normal to both.
  int off_triangle(std::vector<int> corners, const Vec3d &by);
  // These two make three unit vectors, and return the first. They are the axes of the frame in
  // which the members best match a reference whose centre is at zero, and those of the box.
  int fitted_axes(std::vector<int> members, std::vector<double> weights,
                  std::vector<Vec3d> reference);
  int box_axes();
  int moved(int origin, int axes, const Vec3d &by); // The axes may be `none`.

  // An atom that is not far from it, or zero.
  [[nodiscard]] std::int64_t nearby_atom(int step) const { return steps_[step].nearby_atom; }

  // By ID from 1. They must be there before the first evaluation.
  std::shared_ptr<std::vector<double>> masses = std::make_shared<std::vector<double>>();

private:
  friend class ConstructionPass;

  enum class Kind : std::uint8_t {
    atom,
    image,
    centre,
    phase_centre,
    off_triangle,
    fitted_axes,
    box_axes,
    later_axis,
    moved
  };

  struct Step {
    Kind kind;
    std::vector<int> inputs{};
    std::vector<double> weights{};
    std::vector<Vec3d> vectors{};
    std::optional<double> own_mass{};
    std::int64_t nearby_atom = 0;
  };

  int add(Step step);
  int add_axes(Step first);

  std::vector<Step> steps_;
  std::map<std::int64_t, int> step_of_atom_;
};

} // namespace gpucoord
