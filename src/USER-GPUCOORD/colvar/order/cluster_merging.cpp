#include "colvar/order/cluster_merging.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

namespace gpucoord {
namespace {

template <class Item> std::vector<Item> from_all(const std::vector<Item> &mine, Communicator &ranks)
{
  const std::vector<int> counts = ranks.all_gather(static_cast<int>(mine.size()));
  std::vector<Item> all(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
  ranks.all_gather(reinterpret_cast<const double *>(mine.data()),
                   reinterpret_cast<double *>(all.data()), counts, sizeof(Item) / sizeof(double));
  return all;
}

// A union-find in which a root has the lowest label.
class Pieces {
public:
  void join(const PieceLink &link)
  {
    ClusterTally *root[2];
    for (int k = 0; k < 2; ++k) {
      const auto first = static_cast<Word>(link.first[k]);
      tallies_.emplace(first, ClusterTally{static_cast<Word>(link.size[k]), first});
      root[k] = &root_of(first);
    }
    if (root[0] == root[1]) return;
    *root[0] = *root[1] = {root[0]->size + root[1]->size, std::min(root[0]->first, root[1]->first)};
  }

  ClusterTally whole(const ClusterTally &piece)
  {
    return tallies_.count(piece.first) != 0 ? root_of(piece.first) : piece;
  }

private:
  ClusterTally &root_of(Word label)
  {
    for (ClusterTally *tally = nullptr; (tally = &tallies_.at(label))->first != label;)
      label = tally->first = tallies_.at(tally->first).first;
    return tallies_.at(label);
  }

  std::map<Word, ClusterTally> tallies_; // But in a root, `first` is the parent.
};

} // namespace

void merge_pieces(std::vector<PieceLink> links, std::vector<ClusterTally> &tallies,
                  Communicator &ranks)
{
  std::set<std::pair<double, double>> seen;
  const auto is_repeat = [&](const PieceLink &link) {
    return !seen.emplace(link.first[0], link.first[1]).second;
  };
  links.erase(std::remove_if(links.begin(), links.end(), is_repeat), links.end());
  Pieces pieces;
  for (const PieceLink &link : from_all(links, ranks)) pieces.join(link);
  for (ClusterTally &tally : tallies)
    if (tally.size != 0) tally = pieces.whole(tally);
}

Word standing_of_rank(int rank, const std::vector<ClusterTally> &tallies, Communicator &ranks)
{
  using Standing = std::array<double, 2>;
  std::set<Standing> largest;
  const auto offer = [&](const Standing &standing) {
    largest.insert(standing);
    if (static_cast<int>(largest.size()) > rank) largest.erase(largest.begin());
  };
  for (const ClusterTally &tally : tallies)
    if (tally.size != 0) offer({static_cast<double>(tally.size), static_cast<double>(tally.first)});
  for (const Standing &standing : from_all(std::vector(largest.begin(), largest.end()), ranks))
    offer(standing);
  if (static_cast<int>(largest.size()) < rank) return 0;
  const auto [size, first] = *largest.begin();
  return ClusterTally{static_cast<Word>(size), static_cast<Word>(first)}.standing();
}

} // namespace gpucoord
