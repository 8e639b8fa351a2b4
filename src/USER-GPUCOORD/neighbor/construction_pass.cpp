#include "neighbor/construction_pass.h"

#include "core/failure.h"

#include <algorithm>
#include <utility>

namespace gpucoord {

// The weighted sums of the cosines and the sines of the members' phases along each edge.
struct ConstructionPass::Phases {
  double cosine[3];
  double sine[3];
};

struct ConstructionPass::Triangle {
  Vec3d side[2];
  Vec3d normal; // Of the first side's direction and the second side.
  Axes axes;
};

ConstructionPass::ConstructionPass(std::shared_ptr<const Construction> construction,
                                   const std::vector<int> &wanted)
    : construction_(std::move(construction)), place_(construction_->steps_.size()),
      gradient_(place_.size()), mass_(place_.size(), 1)
{
  const std::vector<Step> &steps = construction_->steps_;
  std::vector<char> is_needed(steps.size());
  for (const int step : wanted) is_needed[step] = 1;
  for (int k = static_cast<int>(steps.size()); k-- > 0;) {
    if (is_needed[k] == 0) continue;
    for (const int input : steps[k].inputs) is_needed[input] = 1;
    if (steps[k].kind != Kind::atom) other_steps_.push_back(k);
  }
  std::reverse(other_steps_.begin(), other_steps_.end());
  for (const auto &[id, step] : construction_->step_of_atom_) {
    if (is_needed[step] == 0) continue;
    atom_ids_.push_back(id);
    atom_steps_.push_back(step);
  }
}

double ConstructionPass::share(const Step &centre, std::size_t member) const
{
  return centre.weights.empty() ? mass_[centre.inputs[member]] : centre.weights[member];
}

double ConstructionPass::total_share(const Step &centre) const
{
  double total = 0;
  for (std::size_t k = 0; k < centre.inputs.size(); ++k) total += share(centre, k);
  return total;
}

ConstructionPass::Phases ConstructionPass::phases_of(const Step &centre) const
{
  Phases sums{};
  const double total = total_share(centre);
  for (std::size_t k = 0; k < centre.inputs.size(); ++k) {
    for (int axis = 0; axis < 3; ++axis) {
      const double phase = 2 * M_PI * dot(per_edge_[axis], place_[centre.inputs[k]]);
      sums.cosine[axis] += share(centre, k) / total * std::cos(phase);
      sums.sine[axis] += share(centre, k) / total * std::sin(phase);
    }
  }
  return sums;
}

ConstructionPass::Triangle ConstructionPass::triangle_of(const Step &step) const
{
  Triangle made{};
  for (int k = 0; k < 2; ++k) made.side[k] = place_[step.inputs[k + 1]] - place_[step.inputs[0]];
  made.axes[0] = made.side[0] * (1 / norm(made.side[0]));
  made.normal = cross(made.axes[0], made.side[1]);
  made.axes[1] = made.normal * (1 / norm(made.normal));
  made.axes[2] = cross(made.axes[0], made.axes[1]);
  return made;
}

std::vector<Vec3d> ConstructionPass::inputs_of(const Step &step) const
{
  std::vector<Vec3d> places(step.inputs.size());
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = place_[step.inputs[k]];
  return places;
}

void ConstructionPass::form(int number, const NearestImage &nearest)
{
  const Step &step = construction_->steps_[number];
  const std::vector<int> &in = step.inputs;
  Vec3d &made = place_[number];
  switch (step.kind) {
    case Kind::image:
      made = place_[in[1]] + nearest(place_[in[0]] - place_[in[1]]);
      mass_[number] = mass_[in[0]];
      return;
    case Kind::centre:
      made = {};
      for (std::size_t k = 0; k < in.size(); ++k) made += place_[in[k]] * share(step, k);
      made = made * (1 / total_share(step));
      break;
    case Kind::phase_centre: {
      const Phases sums = phases_of(step);
      made = {};
      for (int axis = 0; axis < 3; ++axis)
        made += edge_[axis] * (std::atan2(sums.sine[axis], sums.cosine[axis]) / (2 * M_PI));
      break;
    }
    case Kind::off_triangle:
      made = place_[in[0]] + along(triangle_of(step).axes, step.vectors[0]);
      return;
    case Kind::fitted_axes:
      std::copy_n(best_fit({step.vectors, step.weights}, inputs_of(step)).begin(), 3, &made);
      return;
    case Kind::box_axes:
      for (int axis = 0; axis < 3; ++axis) place_[number + axis] = unit_vector(axis);
      return;
    case Kind::moved:
      made = place_[in[0]] +
             (in.size() > 1 ? along(three_from(place_, in[1]), step.vectors[0]) : step.vectors[0]);
      return;
    default: return;
  }
  double mass = 0;
  for (const int member : in) mass += mass_[member];
  mass_[number] = step.own_mass.value_or(mass);
}

void ConstructionPass::forward(const std::vector<Vec3d> &atoms, Box box)
{
  std::fill_n(box.periodic, 3, true);
  std::copy_n(box.edge, 3, edge_);
  invert(edge_, per_edge_);
  const NearestImage nearest(box, HUGE_VAL);
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    place_[atom_steps_[k]] = atoms[k];
    mass_[atom_steps_[k]] = construction_->masses->at(atom_ids_[k] - 1);
  }
  for (const int step : other_steps_) {
    form(step, nearest);
    if (!is_finite(place_[step]))
      throw Failure("a virtual atom near atom " + std::to_string(construction_->nearby_atom(step)) +
                    " has no place: its atoms lie in a line, or its weights add up to zero");
  }
}

void ConstructionPass::hand_back_axes(int number, double (&virial)[virial_size])
{
  const Step &step = construction_->steps_[number];
  const Axes by_axis = three_from(gradient_, number);
  std::fill_n(&gradient_[number], 3, Vec3d{});
  if (step.kind == Kind::box_axes) {
    // A shear that lifts an edge out of its plane turns the box's frame with it.
    virial[3] += by_axis[0].y - by_axis[1].x;
    virial[4] += by_axis[0].z - by_axis[2].x;
    virial[5] += by_axis[1].z - by_axis[2].y;
    return;
  }
  const std::vector<Vec3d> members = inputs_of(step);
  const std::vector<Vec3d> gradients =
      best_fit_backward({step.vectors, step.weights}, members, three_from(place_, number), by_axis);
  for (std::size_t k = 0; k < members.size(); ++k) {
    if (!is_finite(gradients[k])) throw Failure("the atoms of a fitted frame lie in a line");
    gradient_[step.inputs[k]] += gradients[k];
    add_to_virial(members[k] - members[0], gradients[k], virial);
  }
}

// Images and centres follow any strain, so they add nothing to the virial.
void ConstructionPass::hand_back(int number, double (&virial)[virial_size])
{
  const Step &step = construction_->steps_[number];
  if (step.kind == Kind::later_axis) return;
  if (step.kind == Kind::fitted_axes || step.kind == Kind::box_axes)
    return hand_back_axes(number, virial);
  const std::vector<int> &in = step.inputs;
  const Vec3d g = std::exchange(gradient_[number], {});
  if (step.kind == Kind::centre) {
    const Vec3d per_share = g * (1 / total_share(step));
    for (std::size_t k = 0; k < in.size(); ++k) gradient_[in[k]] += per_share * share(step, k);
    return;
  }
  if (step.kind == Kind::phase_centre) {
    const auto [cosine, sine] = phases_of(step);
    const double total = total_share(step);
    for (int axis = 0; axis < 3; ++axis) {
      const double length2 = cosine[axis] * cosine[axis] + sine[axis] * sine[axis];
      const Vec3d pull = per_edge_[axis] * (dot(g, edge_[axis]) / (length2 * total));
      for (std::size_t k = 0; k < in.size(); ++k) {
        const double phase = 2 * M_PI * dot(per_edge_[axis], place_[in[k]]);
        gradient_[in[k]] +=
            pull *
            (share(step, k) * (cosine[axis] * std::cos(phase) + sine[axis] * std::sin(phase)));
      }
    }
    return;
  }

  gradient_[in[0]] += g;
  if (step.kind == Kind::image) return;
  const Vec3d by = step.vectors[0];
  add_to_virial(place_[in[0]] - place_[number], g, virial);
  if (step.kind == Kind::moved) {
    for (int axis = 0; axis < 3 && in.size() > 1; ++axis) gradient_[in[1] + axis] += g * by[axis];
    return;
  }
  const auto [side, normal, axes] = triangle_of(step);
  const Vec3d by_normal = by_unscaled(normal, g * by.y + cross(g, axes[0]) * by.z);
  const Vec3d by_first = g * by.x + cross(axes[1], g) * by.z + cross(side[1], by_normal);
  const Vec3d by_side[2] = {by_unscaled(side[0], by_first), cross(by_normal, axes[0])};
  for (int k = 0; k < 2; ++k) {
    gradient_[in[k + 1]] += by_side[k];
    gradient_[in[0]] -= by_side[k];
    add_to_virial(side[k], by_side[k], virial);
  }
}

std::vector<Vec3d> ConstructionPass::backward(double (&virial)[virial_size])
{
  std::for_each(other_steps_.rbegin(), other_steps_.rend(),
                [&](int step) { hand_back(step, virial); });
  std::vector<Vec3d> gradients(atom_steps_.size());
  for (std::size_t k = 0; k < gradients.size(); ++k)
    gradients[k] = std::exchange(gradient_[atom_steps_[k]], {});
  return gradients;
}

} // namespace gpucoord
