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
      reach_(backend), block_(backend), count_(backend), choice_(backend)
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
    backend_.enqueue({Stage::measure_region, view.members, number, nullptr, spread_.data(),
                      filled->view.member});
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
  plan.sent = 0;
  plan.sent_counts.assign(ranks_.size(), 0);
  const int blocks = ceil_div(set.view.members, HaloBlock::size);
  const std::size_t all_blocks = peers.size() * blocks;
  if (all_blocks == 0) return;
  require_room(all_blocks);
  const HaloChoice choice{reach_.reserve(peers.size()), block_.assign_zeros(all_blocks),
                          count_.assign_zeros(all_blocks), static_cast<int>(peers.size()), blocks};
  mailbox_.post(reach_.data(), reaches.data(), reaches.size() * sizeof(Extent));
  mailbox_.post(choice_.reserve(1), &choice, sizeof choice);
  backend_.enqueue({Stage::mark_halo, set.view.members, set.number, choice_.data()});

  std::vector<Word> places;
  count_.read(places, all_blocks);
  places.push_back(0);
  std::exclusive_scan(places.begin(), places.end(), places.begin(), Word{0});
  require_room(places.back());
  plan.sent = static_cast<int>(places.back());
  for (std::size_t k = 0; k < peers.size(); ++k)
    plan.sent_counts[peers[k]] = static_cast<int>(places[(k + 1) * blocks] - places[k * blocks]);
  mailbox_.post(count_.data(), places.data(), all_blocks * sizeof(Word));
  backend_.enqueue({Stage::list_halo, static_cast<int>(all_blocks), 0, choice_.data(),
                    plan.members.reserve(plan.sent)});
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
  ranks_.start_exchange({outgoing.data(), &is_peer, incoming.data(), &is_peer, 1});
  ranks_.finish_exchange();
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
