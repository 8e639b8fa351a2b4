// Passes over bonds: a thread takes a row.
#include "backend/kokkos/neighbor_queue.h"
#include "backend/kokkos/row_sums.h"
#include "colvar/order/bond_kernels.h"

namespace gpucoord::kokkos {
namespace {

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
    BondKernel<Evaluator, LoneRow>(pass, evaluator, row).template run<role>(sums.virial);
  }
};

} // namespace

void launch_bonds(const Step &step, const BondWork &work, RowSums &sums)
{
  const BondPass &pass = work.pass;
  const SiteTables &tables = step;
  const bool has_virial = pass.role == BondRole::as_site && pass.wants_virial;
  const SumTargets targets{nullptr, has_virial ? &pass.totals->virial[0] : nullptr, true};
  with_bond_kernel(work, [&](const auto &evaluator, auto role) {
    using Row = PassRow<decltype(role)::value, std::decay_t<decltype(evaluator)>>;
    sums.add_up("gpucoord::bonds", pass.row_count, targets, Row{tables, pass, evaluator});
  });
}

} // namespace gpucoord::kokkos
