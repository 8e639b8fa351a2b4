// Sums over tiles: a thread takes a row, and goes through its bits of the masks.
#include "backend/kokkos/neighbor_queue.h"
#include "backend/kokkos/row_sums.h"
#include "colvar/walk.h"

namespace gpucoord::kokkos {
namespace {

// In mixed precision, only the switching function is in float.
template <class Form> struct SweepRow {
  Step step;
  TileSweep sweep;
  Form form;
  double inverse_unit;

  GPUCOORD_INLINE void operator()(int row, ValueAndVirial &sums) const
  {
    using Real = typename Form::Real;
    if (step.has_failed() || (sweep.engaged != nullptr && *sweep.engaged == 0)) return;
    const TileListView &list = sweep.list;
    const Neighbors neighbors{list.rows, list.columns, step.term[sweep.term].cutoff, list.tiles};
    const bool weighted = has_weights(sweep.pass);
    const double row_weight = weighted ? sweep.rows.weight_of(row) : 1;
    const Scales &scales = form.scales;
    double value = 0;
    Vec3d gradient{};
    const auto add_pair = [&](const Vec3d &separation, int slot) {
      const PairTerm<Real> term = pair_term(form, as<Real>(separation * -inverse_unit), true);
      value += term.value;
      if (sweep.pass == Pass::counts) return;
      const Vec3d g = as<double>(term.gradient()) *
                      (row_weight + (weighted ? sweep.columns.weight_of(slot) : 0));
      gradient += g;
      if (sweep.pass != Pass::virial) return;
      double virial[virial_size]{};
      add_to_virial(as<double>(term.d), g, virial);
      GPUCOORD_UNROLL
      for (int k = 0; k < virial_size; ++k) sums.virial[k] += virial[k] * scales.virial[k];
    };
    if (is_own_slot(step, list.rows, row))
      NeighborQueue(step, neighbors, row).for_each</*sift=*/false>(add_pair);

    sums.value += value * scales.value;
    if (sweep.output == nullptr) return;
    if (sweep.pass == Pass::counts)
      sweep.output[row] = value * scales.value;
    else
      reinterpret_cast<Vec3d *>(sweep.output)[row] = gradient * scales.gradient;
  }
};

template <class Real>
void launch_in(const Step &step, const TileSweep &sweep, double unit, RowSums &sums)
{
  const SumTargets targets{sweep.total, sweep.pass == Pass::virial ? sweep.virial : nullptr, false};
  with_form<Real>(sweep.function, unit, [&](const auto &form) {
    sums.add_up</*resident_teams=*/12>(
        "gpucoord::sweep", sweep.list.row_count, targets,
        SweepRow<std::decay_t<decltype(form)>>{step, sweep, form, 1 / unit});
  });
}

} // namespace

void launch_sweep(const Step &step, const TileSweep &sweep, RowSums &sums)
{
  if (sweep.grid_step > 0)
    launch_in<float>(step, sweep, sweep.grid_step, sums);
  else
    launch_in<double>(step, sweep, 1, sums);
}

} // namespace gpucoord::kokkos
