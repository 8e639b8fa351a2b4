#include "neighbor/halo_plan.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {

void require_room(std::size_t sites)
{
  if (sites >= static_cast<std::size_t>(max_sites))
    throw Failure("more than " + std::to_string(max_sites) + " sites on one rank: use more ranks");
}

HaloPlanner::HaloPlanner(Backend &backend, Mailbox &mailbox, Communicator &ranks,
                         const SiteTables &tables)
    : backend_(backend), mailbox_(mailbox), ranks_(ranks), tables_(tables), spread_(backend),
      reach_(backend), compaction_(backend, mailbox)
{
}

Extent HaloPlanner::own_region(const std::vector<NumberedSet> &sets)
{
  Extent region{{0, 0, 0}, {-1, -1, -1}};
  const auto filled = std::find_if(sets.begin(), sets.end(),
                                   [](const NumberedSet &set) { return set.view.members > 0; });
  if (filled == sets.end()) return region;
  spread_.assign_zeros(1);
  for (const auto &[number, view] : sets)
    backend_.enqueue(MeasureRegion{number, filled->view.member, spread_.data()}, view.members);
  Spread spread{};
  backend_.download(&spread, spread_.data(), sizeof spread);
  for (int axis = 0; axis < 3; ++axis) {
    region.middle[axis] = spread.start[axis] + (spread.above[axis] - spread.below[axis]) / 2;
    region.half_width[axis] = (spread.above[axis] + spread.below[axis]) / 2;
  }
  return region;
}

void HaloPlanner::share_regions(const std::vector<NumberedSet> &sets)
{
  const Extent mine = own_region(sets);
  regions_.resize(ranks_.size());
  ranks_.all_gather(mine.middle, regions_.front().middle, std::vector<int>(ranks_.size(), 1),
                    sizeof(Extent) / sizeof(double));
}

std::vector<int> HaloPlanner::find_peers(double radius, std::vector<Extent> &reaches) const
{
  std::vector<int> peers;
  const Extent &mine = regions_[ranks_.rank()];
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    const Extent &theirs = regions_[rank];
    Extent reach = theirs;
    bool is_peer = rank != ranks_.rank() && mine.half_width[0] >= 0 && theirs.half_width[0] >= 0;
    for (int axis = 0; axis < 3 && is_peer; ++axis) {
      const Direction direction(tables_.motion.lattice, axis);
      const double apart = std::abs(direction.offset(mine.middle[axis], theirs.middle[axis]));
      const double span = direction.span(radius);
      // Symmetric to the last bit, so both ranks expect each other's count.
      if (apart > mine.half_width[axis] + theirs.half_width[axis] + span) is_peer = false;
      reach.half_width[axis] += span;
    }
    if (!is_peer) continue;
    peers.push_back(rank);
    reaches.push_back(reach);
  }
  return peers;
}

void HaloPlanner::choose(const NumberedSet &set, const std::vector<int> &peers,
                         const std::vector<Extent> &reaches, HaloPlan &plan)
{
  const Marks marks = compaction_.begin(count_of(peers), set.view.members);
  mailbox_.post(reach_.reserve(peers.size()), reaches.data(), reaches.size() * sizeof(Extent));
  backend_.enqueue(MarkHalo{set.number, count_of(peers), reach_.data(), marks}, set.view.members);
  const std::vector<int> starts = compaction_.finish(plan.members);
  require_room(plan.sent = starts.back());
  plan.sent_counts.assign(ranks_.size(), 0);
  for (std::size_t k = 0; k < peers.size(); ++k)
    plan.sent_counts[peers[k]] = starts[k + 1] - starts[k];
}

void HaloPlanner::exchange_counts(const std::vector<int> &peers, HaloPlan &plan)
{
  std::vector<int> is_peer(ranks_.size());
  std::vector<double> outgoing;
  for (const int rank : peers) {
    is_peer[rank] = 1;
    outgoing.push_back(plan.sent_counts[rank]);
  }
  std::vector<double> incoming(peers.size());
  plan.received_counts.assign(ranks_.size(), 0);
  ranks_.exchange({outgoing.data(), &is_peer, incoming.data(), &is_peer, 1});
  require_room(static_cast<std::size_t>(std::accumulate(incoming.begin(), incoming.end(), 0.0)));
  plan.received = 0;
  for (std::size_t k = 0; k < peers.size(); ++k)
    plan.received += plan.received_counts[peers[k]] = static_cast<int>(incoming[k]);
}

void HaloPlanner::plan(const NumberedSet &set, double radius, HaloPlan &plan)
{
  std::vector<Extent> reaches;
  const std::vector<int> peers = find_peers(radius, reaches);
  choose(set, peers, reaches, plan);
  exchange_counts(peers, plan);
}

} // namespace gpucoord
