#include "graph/constructed_points.h"

#include <algorithm>

namespace gpucoord {

ConstructedPoints::ConstructedPoints(Backend &backend, Communicator &ranks,
                                     Neighborhood &neighborhood)
    : ranks_(ranks), neighborhood_(neighborhood)
{
  Membership &membership = neighborhood.membership();
  // In the order of their first parts, which all ranks agree on.
  std::vector<std::shared_ptr<Construction>> found;
  for (int first = 0; first < membership.size(); ++first) {
    const std::shared_ptr<Construction> &own = membership.part(first).construction;
    if (!own || std::count(found.begin(), found.end(), own) != 0) continue;
    found.push_back(own);
    std::vector<int> parts, steps;
    for (int k = first; k < membership.size(); ++k) {
      if (membership.part(k).construction != own) continue;
      parts.push_back(k);
      steps.push_back(membership.part(k).step);
    }
    constructions_.push_back({std::move(parts), {own, steps}, {backend, ranks}});
    membership.need_ids();
  }
}

void ConstructedPoints::place(const Frame &frame)
{
  for (auto &[parts, pass, atoms] : constructions_) {
    positions_.clear();
    if (!pass.atom_ids().empty())
      atoms.gather(frame.atoms.count(), pass.atom_ids(), positions_, Readers::all_ranks);
    pass.forward(positions_, frame.box);
    for (const int part : parts)
      neighborhood_.move_point(part, pass.place(neighborhood_.membership().part(part).step));
  }
}

void ConstructedPoints::spread(const std::vector<PointGradient> &points, Virial &virial)
{
  const Membership &membership = neighborhood_.membership();
  double added[virial_size]{};
  for (auto &[parts, pass, atoms] : constructions_) {
    for (const PointGradient &point : points)
      if (const SitePart &part = membership.part(point.part);
          part.construction == membership.part(parts[0]).construction)
        pass.add_gradient(part.step, point.gradient);
    std::vector<Vec3d> forces = pass.backward(added);
    for (Vec3d &force : forces) force = force * -1.0;
    if (!forces.empty()) atoms.scatter(forces);
  }
  for (int k = 0; k < virial_size && ranks_.rank() == 0; ++k) virial[k] += added[k];
}

} // namespace gpucoord
