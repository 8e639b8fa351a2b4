// Keeps the sites of one connected cluster. Of two equal clusters, the larger is that whose first
// site comes later: in its list, or by ID in a group.
//
// All threads share one union-find: Jaiganesh and Burtscher, Proc. HPDC 2018, 92. Its trees depend
// on the order of the threads, but its clusters don't.
#pragma once

#include "neighbor/cluster_pieces.h"
#include "ops/base/places.h"
#include "ops/base/site_map.h"

namespace gpucoord {

constexpr int most_ranked_clusters = 100; // Each larger cluster takes a stage.

struct Cluster {
  double cutoff;             // Closer sites are joined, unless either is absent.
  int rank = 1;              // 1 for the largest.
  bool counts_sites = false; // Its sites then have a value and a weight of 1.

  // As in PLUMED: each absent site is a cluster, and a link whose ends' weights multiply to less
  // than least_weight is absent.
  bool absent_are_alone = false;
  // If so, all sites stay, and each has the label of its cluster as its value.
  bool gives_labels = false;

  [[nodiscard]] auto tied() const
  {
    return std::tuple(cutoff, rank, counts_sites, absent_are_alone, gives_labels);
  }

  void describe(Traits &made, const InputTraits & /*inputs*/) const
  {
    if (rank < 1 || rank > most_ranked_clusters)
      throw Failure("a cluster's rank must be from 1 to " + std::to_string(most_ranked_clusters));
    if (!(cutoff > 0)) throw Failure("a cluster's cutoff must be positive");
    made.cutoff = std::max(made.cutoff, cutoff);
    made.has_weights = made.needs_ids = true;
    made.own.citation = "Clusters: Tribello, Giberti, Sosso, Salvalaglio and Parrinello, J. Chem. "
                        "Theory Comput. 13, 1317 (2017), doi:10.1021/acs.jctc.6b01073";
    if (!counts_sites && !gives_labels) return;
    made.vector_width = 0;
    made.values_have_slope = made.weights_have_slope = false;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    if (gives_labels) return "the clusters of " + inputs[0] + setting("linked within", cutoff);
    return (counts_sites ? "the sites of cluster " : "cluster ") + std::to_string(rank) + " of " +
           inputs[0] + setting("linked within", cutoff);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const;
};

struct ClusterView : SiteMap {
  static constexpr const char *name = "keep cluster";

  Neighbors neighbors;
  Cluster choice;
  const Word *label; // By body. Null if the labels are the atoms' IDs.
  int *parent;
  ClusterTally *tally;
  Word *standing; // Of the largest clusters, down to the wanted one.

  GPUCOORD_INLINE void forward(const SiteTables & /*tables*/, int slot) const
  {
    if (choice.gives_labels) {
      made.value.data[slot] = static_cast<double>(tally[root_of(slot)].first);
      return;
    }
    // A weight that is undefined stays so.
    const double weight = source.weight[slot];
    made.weight.data[slot] =
        (choice.counts_sites ? 1 + 0 * weight : weight) * (keeps(slot) ? 1 : 0);
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    if (keeps(slot)) source.weight.add_adjoint(slot, made.weight.adjoint[slot]);
  }

  [[nodiscard]] GPUCOORD_INLINE bool keeps(int slot) const
  {
    const Word own = tally[root_of(slot)].standing();
    return own != 0 && own == standing[choice.rank - 1];
  }

  [[nodiscard]] GPUCOORD_INLINE Word label_of(const SiteTables &tables, int slot) const
  {
    const int body = tables.set[set].body[slot];
    const Word own =
        label != nullptr ? label[body] : static_cast<Word>(tables.bodies.atoms.id[body]);
    if (own >> label_bits != 0) tables.report_failure(node);
    return own;
  }

  // Whether a site that is present can be joined to another. PLUMED gives the link a weight.
  [[nodiscard]] GPUCOORD_INLINE bool can_link(int slot, int other) const
  {
    return source.presence(other) != 0 &&
           (!choice.absent_are_alone || source.weight[slot] * source.weight[other] >= least_weight);
  }

  // Halves the path as it goes. A root is the lowest slot of its tree.
  [[nodiscard]] GPUCOORD_INLINE int root_of(int slot) const
  {
    for (int up = 0; (up = atomic_load(parent + slot)) != slot;) {
      const int above = atomic_load(parent + up);
      if (above != up) atomic_store(parent + slot, above);
      slot = above;
    }
    return slot;
  }

  // Returns their root, as it was just then.
  [[nodiscard]] GPUCOORD_INLINE int join(int a, int b) const
  {
    do {
      a = root_of(a);
      b = root_of(b);
    } while (a != b && !atomic_replace(parent + greater(a, b), greater(a, b), lesser(a, b)));
    return lesser(a, b);
  }
};

struct StartClusters {
  static constexpr Kernel kernel = Kernel{"start clusters"}.alone();

  const ClusterView *clusters;

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int slot) const
  {
    clusters->parent[slot] = slot;
    clusters->tally[slot] = {0, ~Word{0}};
  }
};

// With a copy of the view, which a GPU need not read again after each atomic operation.
GPUCOORD_INLINE void link_site(const SiteTables &tables, ClusterView view, int slot)
{
  const bool has_halo = tables.set[view.set].count > tables.set[view.set].members;
  // Of two own sites, the later makes the link.
  const auto is_wanted = [&](int other) GPUCOORD_LAMBDA {
    return (other < slot || (has_halo && !is_own_slot(tables, view.set, other))) &&
           view.can_link(slot, other);
  };
  const Neighbors &neighbors = view.neighbors;
  int root = slot;
  for (NeighborCursor other(tables, neighbors, slot); other.advance(tables, neighbors, is_wanted);)
    if (norm2(other.separation) < neighbors.cutoff * neighbors.cutoff)
      root = view.join(root, other.slot);
}

GPUCOORD_RARE void link_site_by_cells(const SiteTables &tables, const ClusterView &view, int slot)
{
  link_site(tables, view, slot);
}

struct LinkSites {
  static constexpr Kernel kernel = Kernel{"link sites"}.alone().in_registers(64);

  const ClusterView *clusters;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    if (tables.has_failed() || !is_own_slot(tables, clusters->set, slot) ||
        clusters->source.presence(slot) == 0)
      return;
    if (clusters->neighbors.are_on_tiles(tables))
      link_site(tables, *clusters, slot);
    else
      link_site_by_cells(tables, *clusters, slot);
  }
};

// A thread adds up a run of sites with one root by itself, or a large cluster's atomics would
// queue.
struct TallyClusters {
  static constexpr Kernel kernel = Kernel{"tally clusters"}.in_teams().alone();

  const ClusterView *clusters;
  int teams;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables &tables, int task, const Team &team) const
  {
    const SlotRange slots = slice_of(tables.set[clusters->set].count, task, teams);
    int root = -1;
    ClusterTally run{};
    const auto end_run = [&] {
      if (root < 0) return;
      atomic_add(&clusters->tally[root].size, run.size);
      atomic_min(&clusters->tally[root].first, run.first);
    };
    for (int slot = slots.begin + team.lane; slot < slots.end; slot += Team::size) {
      if (!is_own_slot(tables, clusters->set, slot) ||
          (clusters->source.presence(slot) == 0 && !clusters->choice.absent_are_alone))
        continue;
      const int own_root = clusters->root_of(slot);
      if (own_root != root) {
        end_run();
        root = own_root;
        run = {0, ~Word{0}};
      }
      run = {run.size + 1, lesser(run.first, clusters->label_of(tables, slot))};
    }
    end_run();
  }
};

struct RankClusters {
  static constexpr Kernel kernel = Kernel{"rank clusters"}.alone();

  const ClusterView *clusters;
  int larger; // So many clusters are known already.

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int slot) const
  {
    Word *standing = clusters->standing + larger;
    const Word own = clusters->tally[slot].standing();
    if (larger == 0 || own < standing[-1]) atomic_max(standing, own);
  }
};

class ClusterNode final : public Node {
public:
  ClusterNode(const NodeSetup &setup, const Cluster &choice)
      : Node(setup), choice_(choice), places_(*this), view_(work.backend), label_(work.backend),
        standing_(work.backend), parent_(work.backend), tally_(work.backend), pieces_(work.backend)
  {
    want_halo(*inputs[0]);
    work.neighborhood.membership().need_ids();
    // The host follows the parents that the kernels have found.
    if (work.ranks.size() > 1) work.neighborhood.never_predict();
    failure = "clusters can be found among at most 2^28 sites, with IDs below 2^36";
  }

  void plan(const Box &box) override
  {
    plan_pairs(box, set, set, choice_.cutoff);
    if (site_count[0] >= std::exp2(64 - label_bits)) problem = failure;
    if (!labels_are_ids()) places_.plan();
  }

  void regroup() override
  {
    if (labels_are_ids()) return;
    places_.regroup();
    label_.assign(places_.by_body());
  }

  [[nodiscard]] int columns() const override { return 1; }

  void lay_out(Columns columns) override
  {
    array.weight = columns.take(1);
    if (choice_.counts_sites) array = {{}, {array.weight.data}, {}};
    if (choice_.gives_labels) array = {{array.weight.data}, {}, {}};
    view_.reserve(1);
    parent_.reserve(count());
    tally_.reserve(count());
  }

  void forward(const Request & /*request*/, Portion /*left*/) override
  {
    // Posted anew, since the tiles move when they grow.
    const ClusterView view{SiteMap::of(*this),
                           neighbors(pairs.front()),
                           choice_,
                           label_.data(),
                           parent_.data(),
                           tally_.data(),
                           standing_.assign_zeros(choice_.rank)};
    work.mailbox.post(view_.data(), &view, sizeof view);
    fill_halo(set, view.source.weight.data, 1);
    work.backend.enqueue(StartClusters{view_.data()}, count());
    work.backend.enqueue(LinkSites{view_.data()}, count());
    work.backend.enqueue(TallyClusters{view_.data(), teams()}, teams());
    if (work.ranks.size() > 1) {
      rank_on_host();
    } else {
      for (int larger = 0; larger < choice_.rank; ++larger)
        work.backend.enqueue(RankClusters{view_.data(), larger}, count());
    }
    work.backend.enqueue(MapSites<ClusterView>{view_.data(), false}, count());
  }

  void backward(const Request & /*request*/) override
  {
    if (!choice_.counts_sites && !choice_.gives_labels)
      work.backend.enqueue(MapSites<ClusterView>{view_.data(), true}, count());
  }

private:
  [[nodiscard]] bool labels_are_ids() const
  {
    if (sites().parts.size() != 1) return false;
    const SitePart &part = work.neighborhood.membership().part(sites().parts[0]);
    return part.kind == SitePart::Kind::atoms && is_rising(part.ids);
  }

  // A site of the halo links the piece that it has joined here to its piece at home.
  void rank_on_host()
  {
    const std::size_t slots = count();
    const auto own_rank = static_cast<double>(work.ranks.rank());
    parent_.read(root_, slots);
    tally_.read(tallies_, slots);
    piece_of_slot_.assign(2 * slots, own_rank); // A column of labels, and one of ranks.
    for (std::size_t slot = 0; slot < slots; ++slot) {
      root_[slot] = root_[root_[slot]]; // A parent comes before its child.
      piece_of_slot_[slot] = static_cast<double>(tallies_[root_[slot]].first);
    }
    work.neighborhood.sets().exchange_values(
        {{set, Layout::by_column, pieces_.assign(piece_of_slot_)}}, 2);
    pieces_.read(piece_of_slot_, piece_of_slot_.size());
    std::vector<PieceLink> links;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const ClusterTally here = tallies_[root_[slot]];
      const double home = piece_of_slot_[slots + slot];
      if (here.size != 0 && home != own_rank)
        links.push_back({home, static_cast<double>(here.first), piece_of_slot_[slot]});
    }
    const Word standing = join_pieces(std::move(links), choice_.rank, tallies_, work.ranks);
    tally_.assign(tallies_);
    work.backend.upload(standing_.data() + choice_.rank - 1, &standing, sizeof standing);
  }

  Cluster choice_;
  Places places_;
  Buffer<ClusterView> view_;
  Buffer<Word> label_, standing_;
  Buffer<int> parent_;
  Buffer<ClusterTally> tally_;
  Buffer<double> pieces_;
  std::vector<int> root_;
  std::vector<ClusterTally> tallies_;
  std::vector<double> piece_of_slot_;
};

inline std::unique_ptr<Node> Cluster::make_node(const NodeSetup &setup) const
{
  return std::make_unique<ClusterNode>(setup, *this);
}

namespace registered {
using cluster = List<StartClusters, LinkSites, TallyClusters, RankClusters, MapSites<ClusterView>>;
}

} // namespace gpucoord
