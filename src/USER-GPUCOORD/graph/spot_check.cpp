#include "graph/spot_check.h"

#include "graph/backends.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace gpucoord {
namespace {

// As Atoms::image_flags reads the wide form.
std::int64_t packed(const Vec3<int> &image)
{
  constexpr int bits = 21;
  constexpr std::int64_t zero = std::int64_t{1} << (bits - 1);
  return (image.x + zero) | (image.y + zero) << bits | (image.z + zero) << 2 * bits;
}

template <class Use> void for_each_site(const SiteList &list, const Use &use)
{
  for (const SitePart &part : list) {
    if (part.kind != SitePart::Kind::atoms) {
      use(part, part.construction  ? part.construction->nearby_atom(part.step)
                : part.ids.empty() ? 0
                                   : part.ids[0].first);
      continue;
    }
    for_each_id(part.ids, [&](std::int64_t id) { use(part, id); });
  }
}

void hold_masses(const Colvar &colvar, const Sample &sample)
{
  for (const SiteList *side : colvar.graph.sides()) {
    for (const SitePart &part : *side) {
      if (!part.construction || !part.construction->masses->empty()) continue;
      std::vector<double> &by_id = *part.construction->masses;
      by_id.resize(sample.ids.back());
      for (std::size_t k = 0; k < sample.ids.size(); ++k)
        by_id[sample.ids[k] - 1] = sample.masses[k];
    }
  }
}

// A centre is near enough to its first atom.
std::vector<Vec3d> places_of(const SiteList &list, const Sample &sample)
{
  std::vector<Vec3d> places;
  for_each_site(list, [&](const SitePart &part, std::int64_t id) {
    places.push_back(id == 0 ? part.point : sample.positions[sample.index_of(id)]);
  });
  return places;
}

} // namespace

std::size_t Sample::index_of(std::int64_t id) const
{
  const auto found = std::lower_bound(ids.begin(), ids.end(), id);
  if (found == ids.end() || *found != id) throw Failure("there is no atom " + std::to_string(id));
  return found - ids.begin();
}

double Sample::spacing() const
{
  const double area = box.edge[0].x * box.edge[1].y / std::max<double>(ids.size(), 1);
  return is_flat ? std::sqrt(area) : std::cbrt(area * box.edge[2].z);
}

void Sample::shake(double amplitude)
{
  std::mt19937 random;
  const auto move = [&] { return amplitude * (static_cast<double>(random()) * 0x1p-31 - 1); };
  for (Vec3d &position : positions) position += Vec3d{move(), move(), is_flat ? 0 : move()};
}

Sample Sample::atoms_of(const std::vector<std::vector<Colvar>> &variables) const
{
  std::vector<char> is_read(ids.size());
  std::map<std::shared_ptr<Construction>, std::vector<int>> steps;
  for (const std::vector<Colvar> &terms : variables)
    for (const Colvar &term : terms)
      for (const SiteList *side : term.graph.sides())
        for (const SitePart &part : *side) {
          for_each_id(part.ids, [&](std::int64_t id) { is_read[index_of(id)] = 1; });
          if (part.construction) steps[part.construction].push_back(part.step);
        }
  for (const auto &[construction, wanted] : steps) {
    const ConstructionPass pass(construction, wanted);
    for (const std::int64_t id : pass.atom_ids()) is_read[index_of(id)] = 1;
  }
  Sample few{box, is_flat, {}, {}, {}, {}, {}};
  for (std::size_t k = 0; k < ids.size(); ++k) {
    if (is_read[k] == 0) continue;
    few.ids.push_back(ids[k]);
    few.positions.push_back(positions[k]);
    few.images.push_back(images[k]);
    few.masses.push_back(masses[k]);
    few.charges.push_back(charges[k]);
  }
  return few;
}

std::vector<SiteList> nearby_sites(const std::vector<SiteList> &lists, const Sample &sample,
                                   std::size_t most)
{
  std::vector<std::vector<Vec3d>> places;
  places.reserve(lists.size());
  for (const SiteList &list : lists) places.push_back(places_of(list, sample));
  const auto shorter = [](const auto &a, const auto &b) { return a.size() < b.size(); };
  const Vec3d middle = std::min_element(places.begin(), places.end(), shorter)->at(0);
  const NearestImage nearest(sample.box, no_cutoff);

  std::vector<std::vector<double>> distances; // Squared.
  double radius = no_cutoff;
  for (const std::vector<Vec3d> &of_list : places) {
    std::vector<double> &own = distances.emplace_back();
    for (const Vec3d &place : of_list) own.push_back(norm2(nearest(place - middle)));
    if (own.size() <= most) continue;
    std::vector<double> ranked = own;
    std::nth_element(ranked.begin(), ranked.begin() + most - 1, ranked.end());
    radius = std::min(radius, ranked[most - 1]);
  }
  std::vector<SiteList> kept(lists.size());
  for (std::size_t k = 0; k < lists.size(); ++k) {
    auto distance = distances[k].begin();
    const double reach = std::max(radius, *std::min_element(distance, distances[k].end()));
    for_each_site(lists[k], [&](const SitePart &part, std::int64_t id) {
      if (*distance++ > reach || kept[k].size() == most) return;
      SitePart atom;
      atom.ids = {{id, 1, 1}};
      kept[k].push_back(part.kind == SitePart::Kind::atoms ? atom : part);
    });
  }
  return kept;
}

double dot(const Gradient &a, const Gradient &b)
{
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                            [](const Vec3d &x, const Vec3d &y) { return dot(x, y); });
}

Gradient normalised(Gradient direction)
{
  const double length = norm(direction);
  for (Vec3d &part : direction) part = part * (length > 0 ? 1 / length : 0);
  return direction;
}

double central_difference(const std::function<double(const std::vector<Vec3d> &)> &value_at,
                          const std::vector<Vec3d> &positions, const Gradient &direction,
                          double step)
{
  const auto moved_by = [&](double distance) {
    std::vector<Vec3d> moved = positions;
    for (std::size_t k = 0; k < moved.size(); ++k) moved[k] += direction[k] * distance;
    return value_at(moved);
  };
  return (moved_by(step) - moved_by(-step)) / (2 * step);
}

SpotCheck::SpotCheck(const std::vector<std::vector<Colvar>> &variables, const Sample &sample)
    : sample_(sample), masks_(sample.ids.size(), 1), packed_images_(sample.ids.size())
{
  std::map<Images, std::vector<Colvar>> colvars;
  std::map<Images, std::vector<std::vector<Weighted>>> outputs;
  for (std::size_t k = 0; k < variables.size(); ++k) {
    for (const Colvar &term : variables[k]) {
      outputs[term.images].resize(variables.size());
      outputs[term.images][k].push_back({count_of(colvars[term.images]), 1});
      colvars[term.images].push_back(term);
      hold_masses(term, sample);
    }
  }
  std::transform(sample.images.begin(), sample.images.end(), packed_images_.begin(), packed);
  Frame frame;
  frame.box = sample.box;
  frame.atoms.position = {{const_cast<Vec3d *>(sample.positions.data())},
                          static_cast<int>(sample.ids.size())};
  frame.atoms.mask = masks_.data();
  frame.atoms.id = {sample.ids.data(), true};
  frame.atoms.image = {packed_images_.data(), true};
  frame.atoms.atom_mass = {const_cast<double *>(sample.masses.data())};
  values_.resize(variables.size());
  for (const auto &[images, own] : colvars) {
    auto &engine = engines_[images] =
        std::make_unique<Engine>(make_host_backend(), alone_, own, outputs[images]);
    engine->forward(frame, std::vector<char>(variables.size(), 1), {true, false});
    for (std::size_t k = 0; k < values_.size(); ++k) values_[k] += engine->values()[k];
  }
}

Gradient SpotCheck::gradient(const std::vector<double> &weights)
{
  // The force of a negative slope is the gradient.
  std::vector<OutputAdjoint> adjoints;
  adjoints.reserve(weights.size());
  for (const double weight : weights) adjoints.push_back({-weight});
  Gradient gradient(sample_.ids.size());
  for (const auto &entry : engines_)
    entry.second->backward(adjoints, {{gradient.data()}, static_cast<int>(gradient.size())});
  return gradient;
}

} // namespace gpucoord
