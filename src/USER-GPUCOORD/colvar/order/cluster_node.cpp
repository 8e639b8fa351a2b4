// The node that keeps the sites of one connected cluster.
#include "colvar/order/cluster_merging.h"
#include "colvar/order/node.h"

namespace gpucoord {
namespace {

class ClusterNode final : public Node {
public:
  ClusterNode(Workspace &work, const Node &source, const Cluster &cluster)
      : Node(work, &source), cluster_(cluster), view_(work.backend), label_(work.backend),
        standing_(work.backend), parent_(work.backend), tally_(work.backend), pieces_(work.backend)
  {
    work.neighborhood.roster().need_ids();
    // The host follows the parents that the kernels have found.
    if (work.ranks.size() > 1) work.neighborhood.never_predict();
  }

  void plan(const Box &box) override
  {
    plan_pairs(box, set, set, cluster_.cutoff);
    const double labels = label_sites();
    if (labels >= std::exp2(label_bits) ||
        work_.neighborhood.site_count(parts) >= std::exp2(64 - label_bits))
      problem = "clusters can be found among at most 2^28 sites, with atom IDs below 2^36";
  }

  [[nodiscard]] int columns() const override { return 1; }

  void lay_out(Columns columns) override
  {
    numbers.weight = columns.take(1);
    if (cluster_.counts_sites) numbers = {{}, {numbers.weight.data}, {}};
    view_.reserve(1);
    parent_.reserve(count());
    tally_.reserve(count());
  }

  void forward() override
  {
    // The tiles move when they grow.
    const ClusterView view{mapping(),
                           neighbors(pairs.front()),
                           cluster_.rank,
                           cluster_.counts_sites,
                           cluster_.absent_are_alone,
                           label_.data(),
                           parent_.data(),
                           tally_.data(),
                           standing_.assign_zeros(cluster_.rank)};
    work_.mailbox.post(view_.data(), &view, sizeof view);
    fill_halo(set, source_->numbers.weight.data, 1);
    enqueue(Stage::start_clusters, count());
    enqueue(Stage::link_sites, count());
    enqueue(Stage::tally_clusters, teams());
    if (work_.ranks.size() > 1) {
      rank_on_host();
    } else {
      for (int larger = 0; larger < cluster_.rank; ++larger)
        enqueue(Stage::rank_clusters, count(), larger);
    }
    enqueue(Stage::keep_cluster, count());
  }

  void backward(bool /*virial*/) override
  {
    if (!cluster_.counts_sites) enqueue(Stage::keep_cluster, count(), 1);
  }

private:
  void enqueue(Stage stage, int indices, int argument = 0) const
  {
    work_.backend.enqueue({stage, indices, argument, view_.data()});
  }

  // By place in a list, and by ID in a group. Returns a number above all labels.
  double label_sites()
  {
    Neighborhood &neighborhood = work_.neighborhood;
    const Roster &roster = neighborhood.roster();
    std::vector<Word> labels;
    Word start = 0;
    for (const int part : parts) {
      const bool are_atoms = roster.part(part).kind == SitePart::Kind::atoms;
      const Members &members = roster.members(part);
      std::vector<int> bodies;
      neighborhood.shared().add_bodies(part, !are_atoms, bodies);
      std::int64_t last = 0;
      for (std::size_t k = 0; k < bodies.size(); ++k) {
        auto place = static_cast<std::int64_t>(k);
        if (are_atoms)
          place = roster.part(part).ids.empty() ? roster.id(bodies[k]) : members.place[k];
        if (bodies[k] >= static_cast<int>(labels.size())) labels.resize(bodies[k] + 1);
        labels[bodies[k]] = start + place;
        last = std::max(last, place);
      }
      start += static_cast<Word>(work_.ranks.max(static_cast<double>(last))) + 1;
    }
    label_.assign(labels);
    return static_cast<double>(start);
  }

  // A site of the halo links the piece that it has joined here to its piece at home.
  void rank_on_host()
  {
    const int slots = count();
    parent_.read(root_, slots);
    tally_.read(tallies_, slots);
    piece_of_slot_.resize(std::size_t{2} * slots);
    for (int slot = 0; slot < slots; ++slot) {
      root_[slot] = root_[root_[slot]]; // A parent comes before its child.
      piece_of_slot_[slot] = static_cast<double>(tallies_[root_[slot]].first);
      piece_of_slot_[slots + slot] = static_cast<double>(tallies_[root_[slot]].size);
    }
    pieces_.assign(piece_of_slot_);
    work_.neighborhood.sets().exchange_values({{set, pieces_.data()}}, 2);
    pieces_.read(piece_of_slot_, piece_of_slot_.size());
    std::vector<PieceLink> links;
    for (int slot = 0; slot < slots; ++slot) {
      const ClusterTally here = tallies_[root_[slot]];
      const auto first = static_cast<double>(here.first);
      if (here.size != 0 && piece_of_slot_[slot] != first)
        links.push_back({{first, piece_of_slot_[slot]},
                         {static_cast<double>(here.size), piece_of_slot_[slots + slot]}});
    }
    merge_pieces(std::move(links), tallies_, work_.ranks);
    const Word standing = standing_of_rank(cluster_.rank, tallies_, work_.ranks);
    tally_.assign(tallies_);
    work_.backend.upload(standing_.data() + cluster_.rank - 1, &standing, sizeof standing);
  }

  const Cluster &cluster_;
  Buffer<ClusterView> view_;
  Buffer<Word> label_, standing_;
  Buffer<int> parent_;
  Buffer<ClusterTally> tally_;
  Buffer<double> pieces_;
  std::vector<int> root_;
  std::vector<ClusterTally> tallies_;
  std::vector<double> piece_of_slot_;
};

} // namespace

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Cluster &cluster)
{
  return std::make_unique<ClusterNode>(work, *nodes[source], cluster);
}

} // namespace gpucoord
