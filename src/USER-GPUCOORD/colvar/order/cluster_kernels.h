// The stages that find connected clusters, by a union-find that all threads share: Jaiganesh and
// Burtscher, Proc. HPDC 2018, 92. Its trees depend on the order of the threads, but its clusters
// don't.
#pragma once

#include "colvar/order/site_numbers.h"
#include "colvar/walk.h"
#include "neighbor/neighbor_cursor.h"

namespace gpucoord {

// A site's label orders it among all sites, in the same way on any number of ranks.
constexpr int label_bits = 36;

// Of the cluster that a slot is the root of.
struct ClusterTally {
  Word size;
  Word first; // Its lowest label.

  // Larger for a larger cluster, and different for each. Zero if there is none.
  [[nodiscard]] GPUCOORD_INLINE Word standing() const
  {
    return size == 0 ? 0 : size << label_bits | first;
  }
};

struct ClusterView : Mapping {
  Neighbors neighbors;
  int rank;
  bool counts_sites;
  bool absent_are_alone;
  const Word *label; // By body.
  int *parent;
  ClusterTally *tally;
  Word *standing; // Of the largest clusters, down to the wanted one.

  // Whether a site that is present can be joined to another. PLUMED gives the link a weight.
  [[nodiscard]] GPUCOORD_INLINE bool can_link(int slot, int other) const
  {
    return source.presence(other) != 0 &&
           (!absent_are_alone || source.weight[slot] * source.weight[other] >= least_weight);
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

  GPUCOORD_INLINE void join(int a, int b) const
  {
    do {
      a = root_of(a);
      b = root_of(b);
    } while (a != b && !atomic_replace(parent + greater(a, b), greater(a, b), lesser(a, b)));
  }
};

GPUCOORD_INLINE const ClusterView &clusters_of(const Launch &launch)
{
  return *static_cast<const ClusterView *>(launch.from);
}

template <> struct Kernel<Stage::start_clusters> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables & /*tables*/, const Launch &launch, int slot)
  {
    clusters_of(launch).parent[slot] = slot;
    clusters_of(launch).tally[slot] = {0, ~Word{0}};
  }
};

template <> struct Kernel<Stage::link_sites> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const ClusterView &clusters = clusters_of(launch);
    if (tables.has_failed() || !is_own_slot(tables, clusters.set, slot) ||
        clusters.source.presence(slot) == 0)
      return;
    const Neighbors neighbors = clusters.neighbors;
    for (NeighborCursor other(tables, neighbors, slot); other.advance(tables, neighbors);)
      if ((other.slot < slot || !is_own_slot(tables, clusters.set, other.slot)) &&
          clusters.can_link(slot, other.slot) &&
          norm2(other.separation) < neighbors.cutoff * neighbors.cutoff)
        clusters.join(slot, other.slot);
  }
};

// A thread adds up a run of sites with one root by itself, or a large cluster's atomics would
// queue.
template <> struct Kernel<Stage::tally_clusters> : ByTeam, Unfused {
  template <class Team>
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int task,
                                  const Team &team)
  {
    const ClusterView &clusters = clusters_of(launch);
    const SetView &set = tables.set[clusters.set];
    const SlotRange slots = slice_of(set.count, task, launch.count);
    int root = -1;
    ClusterTally run{};
    const auto end_run = [&] {
      if (root < 0) return;
      atomic_add(&clusters.tally[root].size, run.size);
      atomic_min(&clusters.tally[root].first, run.first);
    };
    for (int slot = slots.begin + team.lane; slot < slots.end; slot += Team::size) {
      if (!is_own_slot(tables, clusters.set, slot) ||
          (clusters.source.presence(slot) == 0 && !clusters.absent_are_alone))
        continue;
      const int own_root = clusters.root_of(slot);
      if (own_root != root) {
        end_run();
        root = own_root;
        run = {0, ~Word{0}};
      }
      run = {run.size + 1, lesser(run.first, clusters.label[set.body[slot]])};
    }
    end_run();
  }
};

// The argument is the number of larger clusters, which are known.
template <> struct Kernel<Stage::rank_clusters> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables & /*tables*/, const Launch &launch, int slot)
  {
    Word *standing = clusters_of(launch).standing + launch.argument;
    const Word own = clusters_of(launch).tally[slot].standing();
    if (launch.argument == 0 || own < standing[-1]) atomic_max(standing, own);
  }
};

template <> struct Kernel<Stage::keep_cluster> : Unfused {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int slot)
  {
    const ClusterView &clusters = clusters_of(launch);
    if (!is_own_slot(tables, clusters.set, slot)) return;
    const Word own = clusters.tally[clusters.root_of(slot)].standing();
    const bool kept = own != 0 && own == clusters.standing[clusters.rank - 1];
    const double weight = clusters.source.weight[slot];
    // A weight that is undefined stays so.
    if (launch.argument == 0)
      clusters.made.weight.data[slot] =
          (clusters.counts_sites ? 1 + 0 * weight : weight) * (kept ? 1 : 0);
    else if (kept)
      clusters.source.weight.pull(slot, clusters.made.weight.slope[slot]);
  }
};

} // namespace gpucoord
