#include "neighbor/construction.h"

namespace gpucoord {

int Construction::add(Step step)
{
  if (!step.inputs.empty()) step.nearby_atom = nearby_atom(step.inputs.front());
  steps_.push_back(std::move(step));
  return static_cast<int>(steps_.size()) - 1;
}

int Construction::add_axes(Step first)
{
  const int number = add(std::move(first));
  for (int k = 1; k < 3; ++k) add({Kind::later_axis, {number}});
  return number;
}

int Construction::atom(std::int64_t id)
{
  const auto [entry, is_new] = step_of_atom_.try_emplace(id);
  if (is_new) entry->second = add({Kind::atom, {}, {}, {}, {}, id});
  return entry->second;
}

int Construction::image_nearest_to(int of, int other) { return add({Kind::image, {of, other}}); }

int Construction::centre(std::vector<int> members, std::vector<double> weights, bool by_phases,
                         std::optional<double> own_mass)
{
  const Kind kind = by_phases ? Kind::phase_centre : Kind::centre;
  return add({kind, std::move(members), std::move(weights), {}, own_mass});
}

int Construction::off_triangle(std::vector<int> corners, const Vec3d &by)
{
  return add({Kind::off_triangle, std::move(corners), {}, {by}});
}

int Construction::fitted_axes(std::vector<int> members, std::vector<double> weights,
                              std::vector<Vec3d> reference)
{
  return add_axes(
      {Kind::fitted_axes, std::move(members), std::move(weights), std::move(reference)});
}

int Construction::box_axes() { return add_axes({Kind::box_axes}); }

int Construction::moved(int origin, int axes, const Vec3d &by)
{
  return add(
      {Kind::moved, axes != none ? std::vector{origin, axes} : std::vector{origin}, {}, {by}});
}

} // namespace gpucoord
