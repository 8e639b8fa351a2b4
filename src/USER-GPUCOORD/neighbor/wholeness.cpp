#include "neighbor/wholeness.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gpucoord {
namespace {

// Of a vector that is known to be a sum of periods.
bool is_zero(const Lattice &lattice, const Vec3d &shift)
{
  return norm2(lattice.nearby_vector(shift)) == 0;
}

// In box lengths.
double extent(const std::vector<Vec3d> &positions, const Vec3d &dual)
{
  const auto [lowest, highest] =
      std::minmax_element(positions.begin(), positions.end(),
                          [&](const Vec3d &a, const Vec3d &b) { return dot(dual, a - b) < 0; });
  return dot(dual, *highest - *lowest);
}

// The width of the shortest stretch that holds an image of each position, from above, or infinite
// if no gap stands out as the outside.
double compact_extent(const std::vector<Vec3d> &positions, const Vec3d &dual)
{
  constexpr int slices = 64;
  std::array<bool, slices> filled{};
  for (const Vec3d &position : positions) {
    const double u = dot(dual, position - positions.front());
    filled[static_cast<int>((u - std::floor(u)) * slices) % slices] = true;
  }
  std::vector<int> gaps(2);
  for (const bool is_filled : filled) {
    if (is_filled)
      gaps.push_back(0);
    else
      ++gaps.back();
  }
  std::sort(gaps.rbegin(), gaps.rend());
  const bool stands_out = gaps[0] >= slices / 2 - 1 || gaps[0] >= 2 * gaps[1] + slices / 16;
  return stands_out ? 1 - static_cast<double>(gaps[0]) / slices + 1e-9 : HUGE_VAL;
}

} // namespace

BondedImages::BondedImages(const Box &box, const std::vector<Atom> &atoms,
                           const std::vector<Bond> &bonds)
    : position_(atoms.size()), molecule_(atoms.size(), atoms.size()), is_endless_(atoms.size())
{
  for (std::size_t i = 0; i < atoms.size(); ++i) index_[atoms[i].id] = i;
  std::vector<std::vector<std::size_t>> partners(atoms.size());
  for (const Bond &bond : bonds) {
    const auto first = index_.find(bond.first);
    const auto second = index_.find(bond.second);
    if (first == index_.end() || second == index_.end()) continue;
    partners[first->second].push_back(second->second);
    partners[second->second].push_back(first->second);
  }
  const Lattice lattice = Lattice::of(box);
  const NearestImage nearest(box, HUGE_VAL);
  for (std::size_t root = 0; root < atoms.size(); ++root) {
    if (molecule_[root] != atoms.size()) continue;
    molecule_[root] = root;
    position_[root] = atoms[root].position;
    for (std::vector<std::size_t> open{root}; !open.empty();) {
      const std::size_t i = open.back();
      open.pop_back();
      for (const std::size_t j : partners[i]) {
        const Vec3d image = position_[i] + nearest(atoms[j].position - position_[i]);
        if (std::exchange(molecule_[j], root) != root) {
          position_[j] = image;
          open.push_back(j);
        } else if (!is_zero(lattice, image - position_[j])) {
          is_endless_[root] = 1;
        }
      }
    }
  }
}

std::vector<Vec3d> BondedImages::positions_of(const std::vector<std::int64_t> &ids) const
{
  const std::size_t molecule = molecule_[index_.at(ids.front())];
  std::vector<Vec3d> positions;
  for (const std::int64_t id : ids) {
    if (molecule_[index_.at(id)] != molecule || is_endless_[molecule] != 0) return {};
    positions.push_back(position_[index_.at(id)]);
  }
  return positions;
}

UnwrappedCentre::UnwrappedCentre(const Lattice &lattice, const NearestImage &nearest,
                                 std::vector<Vec3d> flagged)
    : lattice_(lattice), flagged_(std::move(flagged)), chained_(flagged_)
{
  for (std::size_t k = 1; k < chained_.size(); ++k)
    chained_[k] = chained_[k - 1] + nearest(flagged_[k] - flagged_[k - 1]);
}

bool UnwrappedCentre::same_images(const std::vector<Vec3d> &a, const std::vector<Vec3d> &b) const
{
  for (std::size_t k = 1; k < a.size(); ++k)
    if (!is_zero(lattice_, (a[k] - a[0]) - (b[k] - b[0]))) return false;
  return true;
}

Wholeness UnwrappedCentre::judge(const std::vector<Vec3d> &whole) const
{
  return {same_images(flagged_, whole), same_images(chained_, whole)};
}

Wholeness UnwrappedCentre::judge() const
{
  // Within a ball this small, all atoms are each other's nearest images, however the box is tilted.
  const double radius = lattice_.shortest_period() / 4;
  if (std::all_of(chained_.begin(), chained_.end(),
                  [&](const Vec3d &position) { return norm(position - chained_[0]) < radius; }))
    return judge(chained_);

  Wholeness whole;
  for (const Vec3d &dual : lattice_.dual) {
    if (norm2(dual) == 0) continue;
    const double compact = compact_extent(flagged_, dual);
    if (extent(flagged_, dual) > compact) whole.by_flags = false;
    if (extent(chained_, dual) > compact) whole.by_chain = false;
    // Where the atoms go right through the box, only the flags say which images are meant.
    for (std::size_t k = 0; k < chained_.size() && compact == HUGE_VAL; ++k)
      if (std::abs(dot(dual, chained_[k] - flagged_[k])) > 0.5) whole.by_chain = false;
  }
  return whole;
}

} // namespace gpucoord
