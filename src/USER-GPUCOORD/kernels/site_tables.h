// The site sets as kernels see them.
#pragma once

#include "core/site.h"
#include "device/backend.h"
#include "kernels/box_motion.h"
#include "kernels/stencil.h"

namespace gpucoord {

// No molecule ID has a fraction, so these keys differ from all of those.
GPUCOORD_INLINE ExclusionKey key_of_atom(int rank, int atom)
{
  return rank * 2147483648.0 + atom + 0.5;
}
inline ExclusionKey key_of_shared(int index) { return -0.5 - index; }

// What a site stands on. Bodies are numbered through this rank's atoms, then the *virtual* bodies
// (centres, points and copies), then the halos of other ranks' sites.
struct Bodies {
  Atoms atoms;
  Vec3d origin{};
  int rank = 0;
  int first_halo = 0;
  Site *virtuals = nullptr;
  const double *virtual_molecule = nullptr;
  Site *halo = nullptr;

  [[nodiscard]] GPUCOORD_INLINE bool is_own(int body) const { return body < first_halo; }

  [[nodiscard]] GPUCOORD_INLINE Vec3d position(int body) const
  {
    if (body < atoms.count()) return atoms.position[body] - origin;
    return (is_own(body) ? virtuals[body - atoms.count()] : halo[body - first_halo]).position;
  }

  [[nodiscard]] GPUCOORD_INLINE ExclusionKey key(int body, bool by_molecule) const
  {
    if (body < atoms.count()) {
      const std::int64_t molecule = by_molecule ? atoms.molecule[body] : 0;
      return molecule != 0 ? static_cast<ExclusionKey>(molecule) : key_of_atom(rank, body);
    }
    if (!is_own(body)) return halo[body - first_halo].key;
    const double molecule = by_molecule ? virtual_molecule[body - atoms.count()] : 0;
    return molecule != 0 ? molecule : virtuals[body - atoms.count()].key;
  }
};

// A *source* is a site's place before sorting: the members in the user's order, then the halo. A
// *slot* is its place after sorting.
struct SetView {
  int members = 0;
  int count = 0;
  int first_halo_body = 0;
  bool by_molecule = false;
  const int *member = nullptr;

  bool only_atoms = false; // Of this rank.

  // Each site's position at the last sort, in the box; null if the set is never sorted. It goes by
  // slot if the set has tiles, and else by source, which is the order of the atoms in memory.
  Vec3d *reference = nullptr;

  // By slot.
  int *body = nullptr;
  Vec3f *pruned_at = nullptr; // Its offset from that at the last pruning. Null without tiles,
  Site *site = nullptr;       // as is this, its present position in the image of its reference.
  GridSite *grid_site = nullptr;

  int *slot_of_source = nullptr; // Null without a halo.
  CellGrid grid;

  [[nodiscard]] GPUCOORD_INLINE int body_of_source(int source) const
  {
    return source < members ? member[source] : first_halo_body + source - members;
  }
};

// What a force call has found out about the atoms. Each entry is a maximum.
struct Status {
  double drift2;       // Since the last sort.
  double inner_drift2; // Since the last pruning.
  double not_finite;
  double massless; // One more than the number of a part.
  double regrouped;
  double outside_bins; // Too far for them to serve.
  double failed_node;  // Counted down from most_nodes, so that the first to fail is kept.

  static constexpr double most_nodes = 0x1p31;
};

// Which sites a pass tracks. The last is all of them, and makes this the time of pruning.
enum class Tracking : std::uint8_t { all_sites, own_sites, halo_sites, at_pruning };

// A sum over consecutive members of a centre.
struct CentreSum {
  double mass;
  Vec3d moment;
  Vec3d stretch; // From the atom before the first to the last, along a chain.
};

enum class Rule : std::uint8_t { given, copy, sum, chain };

// How a virtual body is made of its members.
struct BodyRule {
  Rule rule;
  bool equal_weights;
  bool unwraps = false;     // Atoms count where their image flags put them.
  bool is_complete = false; // This rank has all its members.
  int part = 0;
  int outer = -1; // The centre that this one is a member of, and alone gets its gradient from.
  const double *held_mass = nullptr; // By ID from 1, in place of the atoms' own.
};

// Centres are summed in a tree, so that a large one is quick and a small one takes one thread.
struct CentreNode {
  int centre;
  int begin, end; // Of its members, or of the sums of the level below.
  bool starts;    // The centre's first member is among them.
  bool is_root;
};

// Virtual bodies are numbered from 0 here.
struct CentreTables {
  const BodyRule *rule = nullptr;
  const int *member = nullptr;
  const CentreNode *node = nullptr;
  CentreSum *node_sum = nullptr;
  Site *total = nullptr; // Each one's moment, with its mass in the place of the key.
  Vec3d *gradient = nullptr;
  bool has_masses = false;

  // The bodies that virtual ones are made of, each with those that it is in.
  const int *sharer = nullptr;
  const int *first_share = nullptr;
  const int *share = nullptr;
};

// The atoms as they were when the sets were chosen.
struct Snapshot {
  int bits = 0; // Of the groups in use.
  const int *mask = nullptr;
  IntegerArray id;
  IntegerArray molecule;
};

struct SiteTables {
  Bodies bodies;
  Vec3d edge[3]{};
  BoxMotion motion;
  NearestImage nearest;
  Bins bins;
  Snapshot snapshot;
  CentreTables centres;
  const SetView *set = nullptr;
  const Span *set_span = nullptr;
  Status *status = nullptr;
  double allowed_drift = 0;
  double allowed_inner_drift = 0;
  double grid_step = 0;
  AtomArray target; // Takes the forces.

  // Whether the tiles may lack a pair.
  [[nodiscard]] GPUCOORD_INLINE bool is_outrun() const
  {
    return status->drift2 >= allowed_drift * allowed_drift ||
           status->inner_drift2 >= allowed_inner_drift * allowed_inner_drift;
  }

  [[nodiscard]] GPUCOORD_INLINE bool has_failed() const
  {
    return status->not_finite != 0 || status->massless != 0;
  }

  // The host then gives the node's message, and there is no force.
  GPUCOORD_INLINE void report_failure(int node) const
  {
    atomic_max(&status->failed_node, Status::most_nodes - node);
  }

  // The cells that hold every site of the set that is now within `cutoff` of the position, however
  // far the sites have drifted.
  [[nodiscard]] GPUCOORD_INLINE Stencil stencil(const SetView &around, const Vec3d &position,
                                                double cutoff) const
  {
    const Vec3d u = around.grid.fractional(motion.carry_back(position));
    const double radius = (cutoff + std::sqrt(status->drift2)) * motion.expansion;
    return {around.grid, u, u, radius, false};
  }

  // Only one thread at a time may add to a body.
  GPUCOORD_INLINE void add_gradient(int body, const Vec3d &gradient) const
  {
    if (body < bodies.atoms.count())
      target.add(body, gradient * -1.0);
    else
      centres.gradient[body - bodies.atoms.count()] += gradient;
  }
};

GPUCOORD_INLINE bool is_own_slot(const SiteTables &tables, int set, int slot)
{
  const SetView &view = tables.set[set];
  return view.count == view.members || tables.bodies.is_own(view.body[slot]);
}

GPUCOORD_INLINE SlotRange slice_of(int count, int slice, int slices)
{
  const auto start = [&](int k) { return static_cast<int>(std::int64_t{count} * k / slices); };
  return {start(slice), start(slice + 1)};
}

// A little long, since a pair's function has the last word at the cutoff.
GPUCOORD_INLINE double loose_square(double cutoff) { return cutoff * cutoff * (1 + 1e-12); }

} // namespace gpucoord
