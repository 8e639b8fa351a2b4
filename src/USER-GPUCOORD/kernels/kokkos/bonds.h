// Passes over bonds: a thread takes a row, or some of its tiles.
#pragma once

#include "kernels/bond_loop.h"
#include "kernels/kokkos/neighbor_queue.h"
#include "kernels/kokkos/row_sums.h"

namespace gpucoord::kokkos {

template <bool only_tiles> struct SharedRow : OneLane {
  const SiteTables &tables;
  const Neighbors &neighbors;
  const KeptBonds &kept;
  const ImageShifts &shift;
  const RowPart &part;
  int own;
  bool is_own;

  template <class T> [[nodiscard]] GPUCOORD_INLINE T total(T own_part) const
  {
    return static_cast<T>(part.total(own_part));
  }

  template <class Use> GPUCOORD_INLINE void for_each_bond(const Use &use) const
  {
    if (is_own)
      NeighborQueue<only_tiles>(tables, neighbors, shift, own, part.place, part.sharers)
          .for_each(kept, own * part.sharers + part.place, use);
  }

  template <class Use> GPUCOORD_INLINE void for_each_row(const Use &use) const
  {
    if (is_own && part.place == 0) use(0, own);
  }
};

template <BondRole role, class Evaluator> struct PassRow {
  SiteTables tables;
  BondPass pass;
  Evaluator evaluator;
  ImageShifts shift;

  // The `usual` case has tiles and an elementary switch.
  template <bool usual> GPUCOORD_INLINE void run(const RowPart &part, ValueAndVirial &sums) const
  {
    const SharedRow<usual> row{{},
                               tables,
                               pass.neighbors,
                               pass.kept,
                               shift,
                               part,
                               part.row,
                               part.exists && is_own_slot(tables, pass.neighbors.rows, part.row)};
    const auto tally = [&](int bin, double amount)
                           GPUCOORD_LAMBDA { pass.tallies.copy(part.row)[bin].add(amount); };
    pass_over<role, usual>(tables, pass, evaluator, row, tally, sums.virial);
  }

  // Out of line, so that its calls cost the usual case no registers.
  GPUCOORD_OUT_OF_LINE_ON_DEVICE ValueAndVirial run_unusual(RowPart part) const
  {
    ValueAndVirial sums{};
    run<false>(part, sums);
    part.leave_boards();
    return sums;
  }

  GPUCOORD_INLINE void operator()(const RowPart &part, ValueAndVirial &sums) const
  {
    if (is_idle(tables, pass)) return;
    if (role == BondRole::site_adjoints ||
        (is_gpu && pass.function.is_elementary && pass.neighbors.are_on_tiles(tables)))
      return run<true>(part, sums);
    const ValueAndVirial own = run_unusual(part);
    GPUCOORD_UNROLL
    for (int k = 0; k < virial_size; ++k) sums.virial[k] += own.virial[k];
  }
};

template <class Evaluators>
void launch_bonds(const SiteTables &tables, const BondWork &work, RowSums &sums)
{
  const BondPass &pass = work.pass;
  const SumTargets targets{nullptr, pass.virial, true};
  // A first shell lies in a few tiles, so more threads on a row would idle.
  const int sharers = lesser(pass.sharers, 4);
  with_bond_kernel<Evaluators>(work, [&](const auto &evaluator, auto role) {
    using Evaluator = std::decay_t<decltype(evaluator)>;
    const PassRow<decltype(role)::value, Evaluator> row{tables, pass, evaluator,
                                                        ImageShifts(tables.motion.lattice)};
    sums.add_up<resident_bond_blocks<Evaluator>>("gpucoord::bonds", pass.row_count, sharers,
                                                 targets, row);
  });
}

} // namespace gpucoord::kokkos
