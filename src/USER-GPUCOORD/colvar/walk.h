// What the backends' loops over the pairs of a walk have in common.
#pragma once

#include "colvar/step.h"

namespace gpucoord {

struct WalkTask {
  int row;
  int slice;
  int body;
  Site site;

  GPUCOORD_INLINE WalkTask(const Step &step, const TermView &term, int task)
      : row((task - term.first_task) % term.row_count),
        slice((task - term.first_task) / term.row_count), body(step.set[term.rows].member[row]),
        site{step.bodies.position(body), step.bodies.key(body, step.set[term.rows].by_molecule)}
  {
  }
};

// Whether a pass has nothing to do for this term.
GPUCOORD_INLINE bool walk_is_idle(const Step &step, int term, bool backward)
{
  return step.has_failed() || (backward ? step.weight[term] == 0 : step.active[term] == 0);
}

GPUCOORD_INLINE bool meets_all_columns(const TermView &term, const SetView &columns)
{
  return term.partner == nullptr &&
         (term.cutoff == no_cutoff || term.each_pair_once || columns.grid.table == nullptr);
}

GPUCOORD_INLINE bool walks_cells(const Step &step, const TermView &term)
{
  return term.partner == nullptr && !meets_all_columns(term, step.set[term.columns]);
}

// Of a term that meets all columns: whether its pairs are too many to keep.
GPUCOORD_INLINE bool is_dense(const TermView &term)
{
  return term.row_count > 1 || term.cutoff == no_cutoff;
}

GPUCOORD_INLINE SlotRange slice_of(int count, int slice, int slices)
{
  const auto start = [&](int k) { return static_cast<int>(std::int64_t{count} * k / slices); };
  return {start(slice), start(slice + 1)};
}

// Where a term's bands keep the gradients of their rows and columns, and their virials.
struct BandLayout {
  const TermView &term;
  std::int64_t columns;

  [[nodiscard]] GPUCOORD_INLINE int bands() const
  {
    return ceil_div(term.row_count, term.band_rows);
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t of_rows(int slice) const
  {
    return std::int64_t{slice} * term.row_count;
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t of_columns(int band) const
  {
    return of_rows(term.slices) + band * columns;
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t virial(int slice, int band) const
  {
    return of_columns(bands()) + std::int64_t{2} * (slice * bands() + band);
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t size() const { return virial(term.slices, 0); }
};

GPUCOORD_INLINE double adjoint_of(const Step &step, int term, int row)
{
  return step.term[term].linear ? step.weight[term] : step.term[term].adjoint[row];
}

// Does a backward task with the pairs that it has kept. False if it has none to go by.
template <class Team>
GPUCOORD_INLINE bool replay(const Step &step, int number, int task, const Team &team)
{
  const int count = step.kept != nullptr ? step.kept_count[task] : step.kept_room + 1;
  if (count > step.kept_room) return false;
  if (count == 0) return true;
  const TermView &term = step.term[number];
  const int row = (task - term.first_task) % term.row_count;
  const int row_body = step.set[term.rows].member[row];
  const double adjoint = adjoint_of(step, number, row);
  const double inverse_bound = 1 / step.gradient_bound();
  Vec3d sum{};
  for (int k = team.lane; k < count; k += Team::size) {
    const KeptPair pair = step.kept[std::ptrdiff_t{task} * step.kept_room + k];
    sum += pair.gradient;
    step.scatter_gradient(pair.body, pair.gradient * -adjoint, inverse_bound);
  }
  sum = {team.sum(sum.x), team.sum(sum.y), team.sum(sum.z)};
  if (team.lane == 0) step.scatter_gradient(row_body, sum * adjoint, inverse_bound);
  return true;
}

// A little long, since the evaluator has the last word on a pair at the cutoff.
GPUCOORD_INLINE double loose_cutoff2(const TermView &term)
{
  return term.cutoff * term.cutoff * (1 + 1e-12);
}

template <class V>
GPUCOORD_INLINE void add_to_virial(const Vec3<V> &d, const Vec3<V> &g, V (&virial)[virial_size])
{
  virial[0] += d.x * g.x;
  virial[1] += d.y * g.y;
  virial[2] += d.z * g.z;
  virial[3] += d.x * g.y;
  virial[4] += d.x * g.z;
  virial[5] += d.y * g.z;
}

// Calls use(r) for the pairs of this lane's sites in the span, which is of the larger side.
template <class Team, class Use>
GPUCOORD_INLINE void for_each_distance(const Step &step, const TermView &term, const Span &span,
                                       const Team &team, const Use &use)
{
  const bool by_row = step.set[term.rows].count >= step.set[term.columns].count;
  const SetView &many = step.set[by_row ? term.rows : term.columns];
  const SetView &few = step.set[by_row ? term.columns : term.rows];
  for (int i = span.begin + team.lane; i < span.end; i += Team::size) {
    const Site own{step.bodies.position(many.member[i]),
                   step.bodies.key(many.member[i], many.by_molecule)};
    for (int j = 0; j < few.count; ++j) {
      if (step.bodies.key(few.member[j], few.by_molecule) == own.key) continue;
      const Vec3d d = own.position - step.bodies.position(few.member[j]);
      use(std::sqrt(norm2(term.periodic ? step.nearest(d) : d)));
    }
  }
}

GPUCOORD_INLINE bool sweep_is_idle(const Step &step, const TileSweep &sweep)
{
  return step.has_failed() || (sweep.engaged != nullptr && *sweep.engaged == 0) ||
         (sweep.portion == Portion::interior && step.is_outrun());
}

// What the interior has left in sum k, for this sweep to add to.
GPUCOORD_INLINE double earlier_sum(const Step &step, const TileSweep &sweep, int k)
{
  const double *place = sweep.place_of_sum(k);
  return sweep.portion == Portion::boundary && place != nullptr && !step.is_outrun() ? *place : 0;
}

GPUCOORD_INLINE void store_sum(const Step &step, const TileSweep &sweep, int k, double sum)
{
  if (double *place = sweep.place_of_sum(k)) *place = earlier_sum(step, sweep, k) + sum;
}

// What a sweep does for one row when the sites have outrun its tiles. It adds the row's part to the
// total and the virial, in `sums`.
GPUCOORD_INLINE void sweep_row_by_cells(const Step &step, const TileSweep &sweep, int row,
                                        double (&sums)[1 + virial_size])
{
  const TermView &term = step.term[sweep.term];
  const SetView &columns = step.set[sweep.list.columns];
  const Site own = sweep.rows.site[row];
  double number = 0;
  Vec3d gradient{};
  double virial[virial_size]{};
  const Stencil cells = step.stencil(columns, own.position, term.cutoff);
  const bool whole = cells.is_futile(columns.count);
  // A row of the halo is another rank's to count.
  const bool is_own = is_own_slot(step, sweep.list.rows, row);
  for (int k = 0; is_own && k < (whole ? 1 : static_cast<int>(cells.size())); ++k) {
    const SlotRange slots = whole ? SlotRange{0, columns.count} : cells[k].slots;
    for (int slot = slots.begin; slot < slots.end; ++slot) {
      const Site other = sweep.columns.site[slot];
      const Vec3d d = step.nearest(own.position - other.position);
      if (norm2(d) >= loose_cutoff2(term) || own.key == other.key) continue;
      const double weight =
          has_weights(sweep.pass) ? sweep.rows.weight_of(row) + sweep.columns.weight_of(slot) : 1;
      term.evaluator.visit([&](const auto &evaluator) {
        const Vec3d g = evaluator.backward(d, true) * weight;
        number += evaluator.forward(d, true).value;
        gradient += g;
        add_to_virial(d, g, virial);
      });
    }
  }
  sums[0] += number;
  for (int k = 0; k < virial_size; ++k) sums[1 + k] += virial[k];
  if (sweep.output == nullptr) return;
  if (sweep.pass == Pass::counts)
    sweep.output[row] = number;
  else
    reinterpret_cast<Vec3d *>(sweep.output)[row] = gradient;
}

} // namespace gpucoord
