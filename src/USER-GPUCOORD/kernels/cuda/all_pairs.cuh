// Sums in which many rows meet all columns, on a GPU. Each pair is visited from both ends, which
// costs less than the atomics would.
#pragma once

#include "device/cuda/team.cuh"
#include "kernels/points.h"

namespace gpucoord {

__device__ inline bool columns_gather_too(const PointTables &tables, const PointSum &pairs)
{
  return pairs.row_count >= 2 * warp_size && pairs.partner == nullptr &&
         !goes_by_cells(tables, pairs);
}

// Where the columns gather too, a total's task keeps its row's gradient in place of its first pair.
// Else this is null.
__device__ inline Vec3d *kept_row_gradient(const PointTables &tables, const PointSum &pairs,
                                           int task)
{
  const bool keeps = tables.kept != nullptr && pairs.linear && !pairs.over_pairs &&
                     columns_gather_too(tables, pairs);
  return keeps ? &tables.kept[std::ptrdiff_t{task} * tables.kept_room].gradient : nullptr;
}

// The members of a set that one lane meets.
struct Partners {
  const SetView &set;
  int first, end, stride;
  bool are_rows = false;
  const double *adjoint = nullptr; // By member. Null if they count alike.
};

// Finds any site, in any box.
struct AnyPartner {
  const PointTables &tables;
  bool by_molecule;
  bool periodic;

  [[nodiscard]] __device__ Site fetch(int body) const
  {
    return {tables.bodies.position(body), tables.bodies.key(body, by_molecule)};
  }

  [[nodiscard]] __device__ Vec3d separation(const Site &own, const Site &fetched) const
  {
    const Vec3d d = own.position - fetched.position;
    return periodic ? tables.nearest(d) : d;
  }
};

// Finds an atom in a box without tilt, from registers: the tables are a chain of loads away.
struct AtomPartner {
  const double *position;
  int atom_stride;
  std::ptrdiff_t column_stride;
  ExclusionKey first_key;
  OrthogonalImage nearest;

  static __device__ bool serves(const PointTables &tables, const PointSum &pairs,
                                const SetView &set)
  {
    return set.only_atoms && !set.by_molecule && !tables.bodies.atoms.position.values.single &&
           norm2(tables.bodies.origin) == 0 && (!pairs.periodic || tables.nearest.is_orthogonal());
  }

  __device__ AtomPartner(const PointTables &tables, const PointSum &pairs)
      : position(static_cast<const double *>(tables.bodies.atoms.position.values.data)),
        atom_stride(static_cast<int>(tables.bodies.atoms.position.atom_stride)),
        column_stride(tables.bodies.atoms.position.column_stride),
        first_key(key_of_atom(tables.bodies.rank, 0)),
        nearest(pairs.periodic ? tables.nearest.orthogonal() : OrthogonalImage{})
  {
  }

  [[nodiscard]] __device__ Site fetch(int body) const
  {
    const double *x = position + std::ptrdiff_t{body} * atom_stride;
    return {{__ldg(x), __ldg(x + column_stride), __ldg(x + 2 * column_stride)}, first_key + body};
  }

  [[nodiscard]] __device__ Vec3d separation(const Site &own, const Site &fetched) const
  {
    return nearest(own.position - fetched.position);
  }
};

struct PartnerSums {
  PairSum sum;
  Vec3d gradient; // By the separations, which point to the rows.
  double virial[virial_size];
};

// Forward, the `extra` is the gradient, and backward it is the virial. Each partner is fetched a
// step ahead.
template <bool backward, class Function, class Finder>
__device__ __forceinline__ PartnerSums add_up(const Function &function, const Finder &finder,
                                              double cutoff2, const Site &own,
                                              const Partners &partners, bool extra)
{
  PartnerSums sums{};
  if (partners.first >= partners.end) return sums;
  const int *member = partners.set.member;
  const int last = partners.end - 1;
  Site next = finder.fetch(member[partners.first]);
  int body_after = member[lesser(partners.first + partners.stride, last)];
#pragma unroll 1
  for (int k = partners.first; k <= last; k += partners.stride) {
    Vec3d d = finder.separation(own, next);
    if (backward && partners.are_rows) d = d * -1.0;
    const bool is_other = next.key != own.key;
    next = finder.fetch(body_after);
    body_after = member[lesser(k + 2 * partners.stride, last)];
    const double weight = backward && partners.adjoint != nullptr ? partners.adjoint[k] : 1;
    if (!is_other || !(norm2(d) < cutoff2) || weight == 0) continue;
    if constexpr (backward) {
      const Vec3d g = function.backward(d, true);
      sums.gradient += g * weight;
      if (extra) add_to_virial(d, g, sums.virial);
    } else {
      const PairValue<double> pair = function.forward(d, true);
      sums.sum += {pair.value, pair.steepness};
      if (extra) sums.gradient += function.backward(d, true);
    }
  }
  return sums;
}

// Out of line, so that it costs the other loops no registers.
template <bool backward, class Functions>
__device__ __noinline__ PartnerSums add_up_any(const PointTables &tables, const PointSum &pairs,
                                               Site own, Partners partners, bool extra)
{
  PartnerSums sums{};
  const AnyPartner finder{tables, partners.set.by_molecule, pairs.periodic};
  pairs.function.template visit<Functions>([&](const auto &function) {
    sums = add_up<backward>(function, finder, loose_square(pairs.cutoff), own, partners, extra);
  });
  return sums;
}

// The usual case gets a loop of its own, with a function that is small enough for registers.
template <bool backward, class Functions>
__device__ __forceinline__ PartnerSums add_up_partners(const PointTables &tables,
                                                       const PointSum &pairs, const Site &own,
                                                       const Partners &partners, bool extra)
{
  PartnerSums sums{};
  bool is_done = false;
  if (AtomPartner::serves(tables, pairs, partners.set))
    pairs.function.template visit<Functions>([&](const auto &stored) {
      if constexpr (sizeof stored <= 16 * sizeof(double)) {
        const auto function = stored;
        sums = add_up<backward>(function, AtomPartner(tables, pairs), loose_square(pairs.cutoff),
                                own, partners, extra);
        is_done = true;
      }
    });
  return is_done ? sums : add_up_any<backward, Functions>(tables, pairs, own, partners, extra);
}

// Adds the gradients of this task's share of the columns.
template <class Functions>
__device__ void gather_columns(const PointTables &tables, int number, int task, int lane)
{
  const PointSum &pairs = tables.point_sum[number];
  const SetView &columns = tables.set[pairs.columns];
  for (int column = task - pairs.first_task; column < columns.count;
       column += pairs.row_count * pairs.slices) {
    const int body = columns.member[column];
    const Site own{tables.bodies.position(body), tables.bodies.key(body, columns.by_molecule)};
    const Partners rows{tables.set[pairs.rows],
                        lane,
                        pairs.each_pair_once ? column : pairs.row_count,
                        warp_size,
                        true,
                        pairs.linear ? nullptr : pairs.adjoint};
    const Vec3d part = add_up_partners<true, Functions>(tables, pairs, own, rows, false).gradient *
                       (pairs.linear ? -tables.adjoint[number] : -1);
    const Vec3d gradient{WarpTeam::sum(part.x), WarpTeam::sum(part.y), WarpTeam::sum(part.z)};
    const double inverse_bound = 1 / tables.gradient_bound();
    if (lane == 0 && norm2(gradient * inverse_bound) != 0)
      tables.scatter_gradient(body, gradient, inverse_bound);
  }
}

} // namespace gpucoord
