// Passes over bonds: a thread takes a row.
#pragma once

#include "kernels/bond_loop.h"
#include "kernels/kokkos/neighbor_queue.h"
#include "kernels/kokkos/row_sums.h"

namespace gpucoord::kokkos {

struct LoneRow {
  using V = double;
  using Slots = int;

  const SiteTables &tables;
  const Neighbors &neighbors;
  int own;

  static GPUCOORD_INLINE double gather(const double *data, int slot) { return data[slot]; }
  static GPUCOORD_INLINE double total(double own_part) { return own_part; }

  template <class Use> GPUCOORD_INLINE void for_each_bond(const Use &use) const
  {
    NeighborQueue(tables, neighbors, own).for_each(use);
  }

  template <class Use> GPUCOORD_INLINE void for_each_row(const Use &use) const { use(0, own); }
};

template <BondRole role, class Evaluator> struct PassRow {
  SiteTables tables;
  BondPass pass;
  Evaluator evaluator;

  GPUCOORD_INLINE void operator()(int slot, ValueAndVirial &sums) const
  {
    if (is_idle(tables, pass) || !is_own_slot(tables, pass.neighbors.rows, slot)) return;
    const LoneRow row{tables, pass.neighbors, slot};
    BondLoop<Evaluator, LoneRow>(pass, evaluator, row).template run<role>(sums.virial);
  }
};

template <class Evaluators>
void launch_bonds(const SiteTables &tables, const BondWork &work, RowSums &sums)
{
  const BondPass &pass = work.pass;
  const SumTargets targets{nullptr, pass.virial, true};
  with_bond_kernel<Evaluators>(work, [&](const auto &evaluator, auto role) {
    using Row = PassRow<decltype(role)::value, std::decay_t<decltype(evaluator)>>;
    sums.add_up("gpucoord::bonds", pass.row_count, targets, Row{tables, pass, evaluator});
  });
}

} // namespace gpucoord::kokkos
