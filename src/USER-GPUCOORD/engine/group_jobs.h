// The loops between the MD program's atoms and a group's sites.
//
// A job has a `count`, and is called once for each index below it, in any order.
#pragma once

#include "core/drift.h"
#include "core/frame.h"
#include "core/settings.h"

namespace gpucoord {

template <class T> struct Fill {
  int count;
  T *target;
  T value;

  GPUCOORD_INLINE void operator()(int k) const { target[k] = value; }
};

// Two independent jobs in one launch.
template <class Job> struct Both {
  int count;
  Job first, second;

  GPUCOORD_INLINE void operator()(int k) const
  {
    k < first.count ? first(k) : second(k - first.count);
  }
};

struct Packing {
  enum Entry : std::uint8_t {
    not_finite = 8, // After the centres.
    misfits,        // Sites whose atom is gone or has changed.
    first_census,
    second_census,
    shared_census,
    drift2
  };

  // A centre has four sums: see centre_of().
  static GPUCOORD_INLINE constexpr int centre(int side) { return 4 * side; }

  using Sum = Tally<drift2, 1>;
};

// Counts the members of both groups, `grain` atoms at a time.
template <int grain> struct Census {
  int count;
  int atom_count;
  const int *mask;
  int bit[2];

  GPUCOORD_INLINE void operator()(int k, Packing::Sum &sum) const
  {
    int first = 0;
    int second = 0;
    int shared = 0;
    for (int i = k * grain, end = lesser(i + grain, atom_count); i < end; ++i) {
      const int in_first = (mask[i] & bit[0]) != 0 ? 1 : 0;
      const int in_second = (mask[i] & bit[1]) != 0 ? 1 : 0;
      first += in_first;
      second += in_second;
      shared += in_first & in_second;
    }
    sum[Packing::shared_census] += shared;
    sum[Packing::first_census] += first;
    sum[Packing::second_census] += second;
  }
};

struct Labeller {
  IntegerArray molecule; // Null unless molecules are excluded.
  int rank;

  GPUCOORD_INLINE Label operator()(int atom) const
  {
    const std::int64_t shared = molecule.data != nullptr ? molecule[atom] : 0;
    if (shared != 0) return static_cast<Label>(shared);
    return rank * 2147483648.0 + atom + 0.5; // No molecule ID has a fraction.
  }

  static constexpr Label of_single_site(int side) { return side + 0.25; }
};

struct WriteLabels {
  int count;
  const int *atom;
  Labeller labeller;
  Label *label;

  GPUCOORD_INLINE void operator()(int k) const { label[k] = labeller(atom[k]); }
};

struct SiteWriter {
  Site *site;          // Null if only grid sites are needed.
  GridSite *grid_site; // Null in double precision.
  double steps_per_length;

  GPUCOORD_INLINE void write(int k, const Site &value) const
  {
    if (site != nullptr) site[k] = value;
    if (grid_site != nullptr)
      grid_site[k] = {to_grid(value.position, steps_per_length), static_cast<float>(value.weight)};
  }

  GPUCOORD_INLINE void set_weight(int k, double weight) const
  {
    if (site != nullptr) site[k].weight = weight;
    if (grid_site != nullptr) grid_site[k].weight = static_cast<float>(weight);
  }
};

// What the packing jobs of both groups share.
struct PackSource {
  Atoms atoms;
  Vec3d origin;
  Vec3d edge[3];
  Labeller labeller;
  BoxMotion motion;
  bool equal_weights;
};

// Reads a group's atoms into its sites, or sums its centre, and checks that they are still the
// atoms that were selected. Their identity doesn't matter, only their group, label and position.
template <int side> struct Pack {
  int count;
  PackSource source;
  int bit;
  const int *atom;
  const Label *label;   // Null if labels can't have changed.
  const Anchor *anchor; // Null off the tile path.
  SiteWriter writer;
  double weight;
  double *mass; // Non-null for a centre.

  GPUCOORD_INLINE void operator()(int k, Packing::Sum &sum) const
  {
    const Atoms &atoms = source.atoms;
    const int i = atom[k];
    if (i >= atoms.count()) {
      sum[Packing::misfits] += 1;
      return;
    }
    // All loads come before the first test, so that a GPU waits for them together.
    const int mask = atoms.mask[i];
    const Anchor own_anchor = anchor != nullptr ? anchor[k] : Anchor{};
    Vec3d position = atoms.position[i] - source.origin;
    if (!is_finite(position)) sum[Packing::not_finite] += 1;
    if ((mask & bit) == 0 || (label != nullptr && label[k] != source.labeller(i)))
      sum[Packing::misfits] += 1;
    if (mass != nullptr) {
      mass[k] = source.equal_weights ? 1 : atoms.mass(i);
      add_to_centre(&sum[Packing::centre(side)], mass[k],
                    position + atoms.image_shift(i, source.edge));
      return;
    }
    if (anchor != nullptr) {
      const Vec3d expected = source.motion.carry(own_anchor);
      const double allowed = source.motion.allowed_drift;
      // Undoes a wrap through the boundary, which needs no new list.
      if (norm2(position - expected) >= allowed * allowed)
        position -= source.motion.lattice.nearby_vector(position - expected);
      sum[Packing::drift2] = greater(sum[Packing::drift2], norm2(position - expected));
    }
    writer.write(k, {position, weight});
  }
};

// Adds the sites' gradients to their atoms. A negative atom is another rank's.
struct SpreadGradient {
  int count;
  const int *atom;
  const double *gradient;
  const double *mass; // Non-null for a centre, whose one gradient is shared out.
  double scale;
  AtomArray target;

  GPUCOORD_INLINE void operator()(int k) const
  {
    const double *g = mass != nullptr ? gradient : gradient + std::ptrdiff_t{3} * k;
    // Most atoms are out of an ion's range, and the scattered write is what costs.
    if (atom[k] < 0 || (g[0] == 0 && g[1] == 0 && g[2] == 0)) return;
    target.add(atom[k], Vec3d{g[0], g[1], g[2]} * (mass != nullptr ? scale * mass[k] : scale));
  }
};

struct SpreadCounts {
  int count;
  const int *atom;
  const double *counts;
  AtomArray target;

  GPUCOORD_INLINE void operator()(int k) const
  {
    if (atom[k] >= 0) target.add(atom[k], 0, counts[k]);
  }
};

} // namespace gpucoord
