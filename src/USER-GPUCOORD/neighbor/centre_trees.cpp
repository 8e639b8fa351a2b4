#include "neighbor/centre_trees.h"

#include "neighbor/centre_stages.h"

#include <algorithm>

namespace gpucoord {
namespace {

// Of a node in a centre's tree. Most molecules then take one node.
constexpr int most_children = 16;

} // namespace

CentreTrees::CentreTrees(Backend &backend)
    : backend_(backend), member_(backend), sharer_(backend), first_share_(backend), share_(backend),
      node_(backend), node_sum_(backend)
{
}

void CentreTrees::clear()
{
  members_.clear();
  centres_ = {};
  shares_ = {};
}

void CentreTrees::add_centre(Round round, int centre, const std::vector<int> &members)
{
  const int begin = count_of(members_);
  members_.insert(members_.end(), members.begin(), members.end());
  if (!members.empty())
    centres_[static_cast<int>(round)].push_back({centre, begin, count_of(members_)});
}

void CentreTrees::add_share(Handover handover, int member, int centre)
{
  shares_[static_cast<int>(handover)].emplace_back(member, centre);
}

void CentreTrees::plant(std::vector<Centre> growing, std::vector<CentreNode> &nodes,
                        std::vector<SlotRange> &levels)
{
  levels.clear();
  while (!growing.empty()) {
    const int level_begin = count_of(nodes);
    std::vector<Centre> above;
    for (const Centre &centre : growing) {
      const int first = count_of(nodes);
      const bool is_root = centre.end - centre.begin <= most_children;
      for (int begin = centre.begin; begin < centre.end; begin += most_children)
        nodes.push_back({centre.number, begin, std::min(begin + most_children, centre.end),
                         begin == centre.begin, is_root});
      if (!is_root) above.push_back({centre.number, first, count_of(nodes)});
    }
    levels.push_back({level_begin, count_of(nodes)});
    growing = std::move(above);
  }
}

void CentreTrees::upload_shares(CentreTables &tables)
{
  std::vector<int> sharers, first, shares;
  for (std::size_t k = 0; k < shares_.size(); ++k) {
    std::sort(shares_[k].begin(), shares_[k].end());
    sharers_[k].begin = count_of(sharers);
    for (const auto &[member, centre] : shares_[k]) {
      if (count_of(sharers) == sharers_[k].begin || sharers.back() != member) {
        sharers.push_back(member);
        first.push_back(count_of(shares));
      }
      shares.push_back(centre);
    }
    sharers_[k].end = count_of(sharers);
  }
  if (!sharers.empty()) first.push_back(count_of(shares));
  tables.sharer = sharer_.assign(sharers);
  tables.first_share = first_share_.assign(first);
  tables.share = share_.assign(shares);
}

void CentreTrees::upload(CentreTables &tables)
{
  std::vector<CentreNode> nodes;
  for (std::size_t round = 0; round < centres_.size(); ++round)
    plant(centres_[round], nodes, levels_[round]);
  tables.member = member_.assign(members_);
  tables.node = node_.assign(nodes);
  tables.node_sum = node_sum_.reserve(nodes.size());
  upload_shares(tables);
}

void CentreTrees::sum(Round round)
{
  const std::vector<SlotRange> &levels = levels_[static_cast<int>(round)];
  for (const SlotRange &level : levels) {
    if (&level == levels.data())
      backend_.enqueue(SumMembers{level.begin}, level.end - level.begin);
    else
      backend_.enqueue(JoinSums{level.begin}, level.end - level.begin);
  }
}

void CentreTrees::spread(Handover handover)
{
  const SlotRange sharers = sharers_[static_cast<int>(handover)];
  backend_.enqueue(SpreadToMembers{sharers.begin}, sharers.end - sharers.begin);
}

} // namespace gpucoord
