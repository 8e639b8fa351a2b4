#include "neighbor/halo_plan.h"

#include <algorithm>

namespace gpucoord {
namespace {

// A fractional coordinate if the direction is periodic, else a Cartesian one.
class Direction {
public:
  Direction(const Lattice &lattice, int axis)
      : periodic_(norm2(lattice.dual[axis]) > 0),
        normal_(periodic_ ? lattice.dual[axis] : unit_vector(axis))
  {
  }

  [[nodiscard]] double coordinate(const Site &site) const { return dot(normal_, site.position); }
  [[nodiscard]] double span(double length) const { return length * norm(normal_); }
  [[nodiscard]] double offset(double from, double to) const
  {
    return periodic_ ? to - from - std::rint(to - from) : to - from;
  }

private:
  bool periodic_;
  Vec3d normal_;
};

} // namespace

std::vector<Extent> share_regions(const std::vector<std::vector<Site>> &sets,
                                  const Lattice &lattice, Communicator &ranks)
{
  Extent mine{{0, 0, 0}, {-1, -1, -1}};
  const auto filled = std::find_if(sets.begin(), sets.end(),
                                   [](const std::vector<Site> &sites) { return !sites.empty(); });
  for (int axis = 0; axis < 3 && filled != sets.end(); ++axis) {
    const Direction direction(lattice, axis);
    // Measured from one of the sites, so that a region across the boundary stays narrow.
    const double start = direction.coordinate(filled->front());
    double lo = 0;
    double hi = 0;
    for (const std::vector<Site> &sites : sets) {
      for (const Site &site : sites) {
        const double offset = direction.offset(start, direction.coordinate(site));
        lo = std::min(lo, offset);
        hi = std::max(hi, offset);
      }
    }
    mine.middle[axis] = start + (lo + hi) / 2;
    mine.half_width[axis] = (hi - lo) / 2;
  }
  std::vector<Extent> regions(ranks.size());
  ranks.all_gather(mine.middle, regions.front().middle, std::vector<int>(ranks.size(), 1),
                   sizeof(Extent) / sizeof(double));
  return regions;
}

void plan_halo(const std::vector<Site> &sites, const std::vector<Extent> &regions,
               const Lattice &lattice, double radius, Communicator &ranks, HaloPlan &plan)
{
  const Direction direction[3] = {{lattice, 0}, {lattice, 1}, {lattice, 2}};
  const double reach[3] = {direction[0].span(radius), direction[1].span(radius),
                           direction[2].span(radius)};
  const auto near = [&](const Extent &a, const Extent &b) {
    for (int k = 0; k < 3; ++k) {
      const double apart = std::abs(direction[k].offset(a.middle[k], b.middle[k]));
      if (apart > a.half_width[k] + b.half_width[k] + reach[k]) return false;
    }
    return true;
  };

  plan.sent.clear();
  plan.sent_counts.assign(ranks.size(), 0);
  std::vector<int> is_peer(ranks.size());
  std::vector<double> outgoing;
  const Extent &mine = regions[ranks.rank()];
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const Extent &theirs = regions[rank];
    // Symmetric to the last bit, so both ranks expect each other's count.
    if (rank == ranks.rank() || mine.half_width[0] < 0 || theirs.half_width[0] < 0 ||
        !near(mine, theirs))
      continue;
    for (std::size_t k = 0; k < sites.size(); ++k) {
      const Extent spot{{direction[0].coordinate(sites[k]), direction[1].coordinate(sites[k]),
                         direction[2].coordinate(sites[k])},
                        {0, 0, 0}};
      if (!near(spot, theirs)) continue;
      plan.sent.push_back(static_cast<int>(k));
      ++plan.sent_counts[rank];
    }
    is_peer[rank] = 1;
    outgoing.push_back(plan.sent_counts[rank]);
  }

  std::vector<double> incoming(outgoing.size());
  plan.received_counts.assign(ranks.size(), 0);
  ranks.exchange({outgoing.data(), &is_peer, incoming.data(), &is_peer, 1});
  plan.received = 0;
  auto count = incoming.begin();
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (is_peer[rank] != 0) plan.received_counts[rank] = static_cast<int>(*count++);
    plan.received += plan.received_counts[rank];
  }
}

} // namespace gpucoord
