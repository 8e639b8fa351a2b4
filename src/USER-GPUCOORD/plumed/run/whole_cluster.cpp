#include "plumed/run/whole_cluster.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace gpucoord {

namespace {

using Links = std::vector<std::vector<std::size_t>>;

Links links_of(const std::vector<Vec3d> &places, const Box &box, double link)
{
  using Cell = std::array<int, 3>;
  constexpr double most_cells = 1e6;
  const Lattice lattice = Lattice::of(box);
  Cell counts{};
  for (int axis = 0; axis < 3; ++axis)
    counts[axis] = static_cast<int>(
        std::clamp(1 / (std::sqrt(norm2(lattice.dual[axis])) * link), 1.0, most_cells));
  const auto cell_of = [&](const Vec3d &place, const Cell &shift) {
    Cell cell{};
    for (int axis = 0; axis < 3; ++axis) {
      const double turns = dot(lattice.dual[axis], place);
      cell[axis] = (static_cast<int>((turns - std::floor(turns)) * counts[axis]) + shift[axis] +
                    counts[axis]) %
                   counts[axis];
    }
    return cell;
  };
  std::map<Cell, std::vector<std::size_t>> sites_in;
  for (std::size_t site = 0; site < places.size(); ++site)
    sites_in[cell_of(places[site], {})].push_back(site);

  const NearestImage nearest(box, link);
  Links links(places.size());
  for (std::size_t site = 0; site < places.size(); ++site) {
    std::set<Cell> around;
    for (int k = 0; k < 27; ++k)
      around.insert(cell_of(places[site], {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1}));
    for (const Cell &cell : around)
      for (const std::size_t other : sites_in[cell])
        if (norm2(nearest(places[other] - places[site])) <= link * link)
          links[site].push_back(other);
  }
  return links;
}

// Adds each site that `joins` one that is there already.
template <class Joins>
void grow(std::vector<std::size_t> &piece, const Links &links, std::vector<char> &is_met,
          const Joins &joins)
{
  for (const std::size_t site : piece) is_met[site] = 1;
  for (std::size_t next = 0; next < piece.size(); ++next) {
    const std::size_t site = piece[next];
    for (const std::size_t other : links[site]) {
      if (is_met[other] != 0 || !joins(site, other)) continue;
      is_met[other] = 1;
      piece.push_back(other);
    }
  }
}

} // namespace

void make_whole(std::vector<Vec3d> &places, const Box &box, double link, double near_enough)
{
  const Links links = links_of(places, box, link);
  std::vector<char> is_met(places.size());
  std::vector<std::size_t> largest;
  for (std::size_t site = 0; site < places.size(); ++site) {
    if (is_met[site] != 0) continue;
    std::vector<std::size_t> piece{site};
    grow(piece, links, is_met, [&](std::size_t a, std::size_t b) {
      return norm2(places[a] - places[b]) <= near_enough * near_enough;
    });
    if (piece.size() >= largest.size()) largest = std::move(piece);
  }
  const NearestImage nearest(box, link);
  is_met.assign(places.size(), 0);
  grow(largest, links, is_met, [&](std::size_t a, std::size_t b) {
    places[b] = places[a] + nearest(places[b] - places[a]);
    return true;
  });
}

} // namespace gpucoord
