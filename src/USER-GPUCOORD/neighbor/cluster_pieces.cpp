#include "neighbor/cluster_pieces.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace gpucoord {
namespace {

using Standing = std::array<double, 2>;  // A size and a label.
using Labels = std::map<double, double>; // For each piece that has a link, its cluster's lowest.

// Each link once, and in the order in which the rank at its other end has it.
void put_in_order(std::vector<PieceLink> &links, int own_rank)
{
  const auto key = [&](const PieceLink &link) {
    return link.rank < own_rank ? std::tie(link.rank, link.other, link.own)
                                : std::tie(link.rank, link.own, link.other);
  };
  std::sort(links.begin(), links.end(),
            [&](const auto &a, const auto &b) { return key(a) < key(b); });
  links.erase(std::unique(links.begin(), links.end(),
                          [&](const auto &a, const auto &b) { return key(a) == key(b); }),
              links.end());
}

// Rounding could hide a pair at the cutoff from one of its ends, so each end tells the other.
Communicator::Parcels<PieceLink> from_both_ends(std::vector<PieceLink> links, Communicator &ranks)
{
  const auto rank_of = [](const PieceLink &link) { return static_cast<int>(link.rank); };
  put_in_order(links, ranks.rank());
  auto told = ranks.parcels_of(links, rank_of);
  for (PieceLink &link : told.items)
    link = {static_cast<double>(ranks.rank()), link.other, link.own};
  for (const PieceLink &link : ranks.route(told).items) links.push_back(link);
  put_in_order(links, ranks.rank());
  return ranks.parcels_of(links, rank_of);
}

// The lowest label crosses one link in each round, until no rank hears of a lower one.
Labels spread_labels(const Communicator::Parcels<PieceLink> &links, Communicator &ranks)
{
  Labels labels;
  for (const PieceLink &link : links.items) labels.emplace(link.own, link.own);
  std::vector<double> out(links.items.size());
  std::vector<double> in(out.size());
  const Exchange messages{out.data(), &links.counts, in.data(), &links.counts, 1};
  ranks.make_room(messages);
  for (std::size_t k = 0; k < in.size(); ++k) in[k] = links.items[k].other;
  while (true) {
    double changes = 0;
    for (std::size_t k = 0; k < in.size(); ++k) {
      double &label = labels.at(links.items[k].own);
      if (in[k] < label) ++changes;
      label = std::min(label, in[k]);
    }
    for (std::size_t k = 0; k < out.size(); ++k) out[k] = labels.at(links.items[k].own);
    if (ranks.sum(changes) == 0) return labels;
    ranks.announce(messages);
    ranks.exchange(messages);
  }
}

// Those that lie on this rank alone, and its share of the others.
std::vector<Standing> whole_clusters(const std::vector<ClusterTally> &pieces, const Labels &labels,
                                     Communicator &ranks)
{
  std::vector<Standing> whole;
  std::map<double, double> sizes;
  const auto take_sizes = [&] {
    std::vector<Standing> taken;
    for (const auto &[label, size] : std::exchange(sizes, {})) taken.push_back({size, label});
    return taken;
  };
  for (const ClusterTally &piece : pieces) {
    if (piece.size == 0) continue;
    const Standing own{static_cast<double>(piece.size), static_cast<double>(piece.first)};
    if (const auto linked = labels.find(own[1]); linked != labels.end())
      sizes[linked->second] += own[0];
    else
      whole.push_back(own);
  }
  const auto parts = ranks.route(ranks.parcels_of(take_sizes(), [&](const Standing &part) {
    return static_cast<Word>(part[1]) % ranks.size();
  }));
  for (const auto &[size, label] : parts.items) sizes[label] += size;
  for (const Standing &cluster : take_sizes()) whole.push_back(cluster);
  return whole;
}

} // namespace

Word join_pieces(std::vector<PieceLink> links, int place, std::vector<ClusterTally> &pieces,
                 Communicator &ranks)
{
  const Labels labels = spread_labels(from_both_ends(std::move(links), ranks), ranks);
  std::vector<Standing> largest = whole_clusters(pieces, labels, ranks);
  largest.resize(largest.size() + place);
  std::partial_sort(largest.begin(), largest.begin() + place, largest.end(), std::greater<>());
  std::vector<Standing> merged(std::size_t{2} * place);
  ranks.merge(largest.front().data(), merged.size(), [&](const double *from, double *into) {
    const auto *theirs = reinterpret_cast<const Standing *>(from);
    auto *ours = reinterpret_cast<Standing *>(into);
    std::merge(theirs, theirs + place, ours, ours + place, merged.begin(), std::greater<>());
    std::copy_n(merged.begin(), place, ours);
  });
  const auto [size, label] = largest[place - 1];
  const ClusterTally chosen{static_cast<Word>(size), static_cast<Word>(label)};
  for (ClusterTally &piece : pieces) {
    const auto linked = labels.find(static_cast<double>(piece.first));
    if (piece.size == 0 || linked == labels.end()) continue;
    piece.first = static_cast<Word>(linked->second);
    if (piece.first == chosen.first) piece = chosen;
  }
  return chosen.standing();
}

} // namespace gpucoord
