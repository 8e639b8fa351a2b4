#include "plumed/translate/frames.h"

#include "core/failure.h"
#include "input/reference_environments.h"

#include <cmath>

namespace gpucoord {

int PlumedFrames::atom(std::int64_t id)
{
  const auto moved = whole_.find(id);
  return moved != whole_.end() ? moved->second : construction_->atom(id);
}

std::vector<int> PlumedFrames::joined(std::vector<int> steps)
{
  for (std::size_t k = 1; k < steps.size(); ++k)
    steps[k] = construction_->image_nearest_to(steps[k], steps[k - 1]);
  return steps;
}

void PlumedFrames::make_whole(const std::vector<std::int64_t> &chain)
{
  for (std::size_t k = 1; k < chain.size(); ++k) {
    const int image = construction_->image_nearest_to(atom(chain[k]), atom(chain[k - 1]));
    whole_[chain[k]] = image;
  }
}

void PlumedFrames::require_images() const
{
  if (!lost_images_.empty())
    throw Failure("it depends on the images in which the atoms are, and " + lost_images_);
}

void PlumedFrames::require_frame() const
{
  if (!lost_frame_.empty())
    throw Failure("it depends on the frame in which the atoms are, and " + lost_frame_);
}

void PlumedFrames::lose_frame(const std::string &reason) { lost_frame_ = reason; }

void PlumedFrames::fit(const std::string &reference_file, bool turns, bool joins,
                       std::int64_t atom_count)
{
  if (!joins) require_images();
  std::vector<int> members;
  std::vector<double> weights;
  std::vector<Vec3d> reference;
  Vec3d centre{};
  double total = 0;
  for (const PdbPoint &point : read_pdb_points(reference_file, LaterModels::ignore)) {
    const double serial = oracle_.number(point.serial);
    const double weight = point.occupancy.empty() ? -1 : oracle_.number(point.occupancy);
    const bool is_sound = serial >= 1 && serial <= static_cast<double>(atom_count) && weight >= 0;
    if (!is_sound)
      throw Failure("atom " + point.serial + " of " + reference_file +
                    " is not one of LAMMPS's, or has no occupancy");
    members.push_back(atom(std::llround(serial)));
    weights.push_back(weight);
    reference.push_back(point.position * oracle_.pdb_length_unit());
    centre += reference.back() * weight;
    total += weight;
  }
  if (!(total > 0)) throw Failure("all occupancies in " + reference_file + " are zero");
  centre = centre * (1 / total);
  for (Vec3d &position : reference) position -= centre;

  if (joins) members = joined(std::move(members));
  if (turns) axes_ = construction_->fitted_axes(members, weights, std::move(reference));
  origin_ = construction_->moved(construction_->centre(members, weights), axes_, centre * -1.0);
}

// LAMMPS's own box is upright.
void PlumedFrames::reset_cell() { axes_ = construction_->box_axes(); }

int PlumedFrames::place_in_frame(const Vec3d &position)
{
  require_frame();
  return construction_->moved(origin_, axes_, position);
}

SitePart PlumedFrames::point_at(int step) const
{
  SitePart point;
  point.kind = SitePart::Kind::point;
  point.construction = construction_;
  point.held_masses = construction_->masses;
  point.step = step;
  return point;
}

SiteList PlumedFrames::axes() const
{
  require_frame();
  return {point_at(axes_), point_at(axes_ + 1), point_at(axes_ + 2)};
}

} // namespace gpucoord
