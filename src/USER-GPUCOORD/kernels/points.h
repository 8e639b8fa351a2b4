// The *points* path, for pair sums that tiles don't suit: those round a few sites, over all pairs,
// or over listed pairs. One table has all such sums, so their launches don't grow with them.
//
// A *task* is a row with a slice of its candidates. Those come from the cells round the row, or
// from a list of partners, or else are all columns.
#pragma once

#include "kernels/pair_function.h"
#include "kernels/site_tables.h"

namespace gpucoord {

struct PointSum {
  int rows; // A set, as is the next.
  int columns;
  int row_count;
  bool linear;     // Only its total is needed.
  bool over_pairs; // Its one colvar reduces the distances of its pairs. It counts as linear.
  bool periodic;
  bool each_pair_once; // Rows are the columns, and meet only those after them.
  double cutoff;

  int first_task;
  int slices;
  int band_rows; // If not zero, a CPU keeps the gradients of each band of so many rows.
  std::int64_t first_band_gradient;
  const std::int64_t *first_partner;
  const int *partner;

  // By row, unless it is linear.
  double *number;
  double *adjoint;

  Vec3d *row_gradient; // Of its total, if the ranks add those up: see SumRowGradients.
  AnyPairFunction function;
};

// Tasks add their gradients to bodies in fixed point, so that the order of additions doesn't
// matter.
struct alignas(32) ScatteredSum {
  Word entry[3];
  Word touched;
};

// A pair that a task has found on the way forward, so that it need not look for it again.
struct alignas(32) KeptPair {
  Vec3d gradient;
  int body;
};

// What starts at zero on each way back.
struct BackwardState {
  double largest_part; // Of the bound on all scattered gradients together.
  Word touched_count;
  double
      nodes_are_engaged; // Zero while no bias reaches the nodes, as at a wall that isn't touched.
};

struct PointTables : SiteTables {
  // These go by the arrays that colvars reduce. The entries of other paths' arrays are unused.
  const PointSum *point_sum = nullptr;
  const Word *active = nullptr;
  double *adjoint = nullptr; // That of all rows if it is linear, else 1. Zero if it is idle.

  const int *sum_of_task = nullptr;
  PairSum *task_sum = nullptr;
  KeptPair *kept = nullptr;  // `kept_room` for each task. Null if this call keeps none.
  int *kept_count = nullptr; // By task. If it is more than the room, they are of no use.
  int kept_room = 0;
  Vec3d *band_gradient = nullptr; // Null if this call has no gradient.
  Vec3d *task_gradient = nullptr; // Of its row. Null unless this call forms row gradients.
  double *task_virial = nullptr;  // Null unless this call has a virial.

  ScatteredSum *scattered = nullptr;
  int *touched = nullptr;
  BackwardState *backward = nullptr;
  double bound_parts = 0;
  double spread_factor = 1; // The bias's slope, if the gradients were found ahead of it.

  // Fixed-point units in a unit of gradient. No sum can reach 2^62 of them. It is in two factors,
  // whose product may overflow.
  static constexpr double full_scale = 0x1p60;
  [[nodiscard]] GPUCOORD_INLINE double gradient_bound() const
  {
    return greater(backward->largest_part * bound_parts, 1e-300);
  }

  // A thread that is `alone` needs no atomics.
  GPUCOORD_INLINE void scatter_gradient(int body, const Vec3d &gradient, double inverse_bound,
                                        bool alone = false) const
  {
    const auto add = [&](Word &total, Word amount) {
      return alone ? (total += amount) - amount : atomic_add(&total, amount);
    };
    ScatteredSum &sum = scattered[body];
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      add(sum.entry[axis],
          static_cast<Word>(std::llrint(gradient[axis] * inverse_bound * full_scale)));
    const Word earlier = alone ? add(sum.touched, 1) : atomic_claim(&sum.touched, Word{1});
    if (earlier == 0) touched[add(backward->touched_count, 1)] = body;
  }
};

// Runs the tasks. Each backend has its own code for it.
template <bool backward> struct PointsStage {
  static constexpr Kernel kernel =
      Kernel{backward ? "points backward" : "points forward"}.in_teams(64).in_registers(
          backward ? 128 : 96);
};

struct PointTask {
  int row;
  int slice;
  int body;
  Site site;

  GPUCOORD_INLINE PointTask(const PointTables &tables, const PointSum &pairs, int task)
      : row((task - pairs.first_task) % pairs.row_count),
        slice((task - pairs.first_task) / pairs.row_count),
        body(tables.set[pairs.rows].member[row]),
        site{tables.bodies.position(body),
             tables.bodies.key(body, tables.set[pairs.rows].by_molecule)}
  {
  }
};

// Whether a pass has nothing to do for this sum.
GPUCOORD_INLINE bool sum_is_idle(const PointTables &tables, int number, bool backward)
{
  return tables.has_failed() ||
         (backward ? tables.adjoint[number] == 0 : tables.active[number] == 0);
}

GPUCOORD_INLINE bool meets_all_columns(const PointSum &pairs, const SetView &columns)
{
  return pairs.partner == nullptr &&
         (pairs.cutoff == no_cutoff || pairs.each_pair_once || columns.grid.table == nullptr);
}

GPUCOORD_INLINE bool goes_by_cells(const PointTables &tables, const PointSum &pairs)
{
  return pairs.partner == nullptr && !meets_all_columns(pairs, tables.set[pairs.columns]);
}

// Of a sum that meets all columns: whether its pairs are too many to keep.
GPUCOORD_INLINE bool is_dense(const PointSum &pairs)
{
  return pairs.row_count > 1 || pairs.cutoff == no_cutoff;
}

// Where a sum's bands keep the gradients of their rows and columns, and their virials.
struct BandLayout {
  const PointSum &pairs;
  std::int64_t columns;

  [[nodiscard]] GPUCOORD_INLINE int bands() const
  {
    return ceil_div(pairs.row_count, pairs.band_rows);
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t of_rows(int slice) const
  {
    return std::int64_t{slice} * pairs.row_count;
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t of_columns(int band) const
  {
    return of_rows(pairs.slices) + band * columns;
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t virial(int slice, int band) const
  {
    return of_columns(bands()) + std::int64_t{2} * (slice * bands() + band);
  }
  [[nodiscard]] GPUCOORD_INLINE std::int64_t size() const { return virial(pairs.slices, 0); }
};

GPUCOORD_INLINE double adjoint_of(const PointTables &tables, int number, int row)
{
  return tables.point_sum[number].linear ? tables.adjoint[number]
                                         : tables.point_sum[number].adjoint[row];
}

// Does a backward task with the pairs that it has kept. False if it has none to go by.
template <class Team>
GPUCOORD_INLINE bool replay(const PointTables &tables, int number, int task, const Team &team)
{
  const int count = tables.kept != nullptr ? tables.kept_count[task] : tables.kept_room + 1;
  if (count > tables.kept_room) return false;
  if (count == 0) return true;
  const PointSum &pairs = tables.point_sum[number];
  const int row = (task - pairs.first_task) % pairs.row_count;
  const int row_body = tables.set[pairs.rows].member[row];
  const double adjoint = adjoint_of(tables, number, row);
  const double inverse_bound = 1 / tables.gradient_bound();
  Vec3d sum{};
  for (int k = team.lane; k < count; k += Team::size) {
    const KeptPair pair = tables.kept[std::ptrdiff_t{task} * tables.kept_room + k];
    sum += pair.gradient;
    tables.scatter_gradient(pair.body, pair.gradient * -adjoint, inverse_bound);
  }
  sum = {team.sum(sum.x), team.sum(sum.y), team.sum(sum.z)};
  if (team.lane == 0) tables.scatter_gradient(row_body, sum * adjoint, inverse_bound);
  return true;
}

// Calls use(r) for the pairs of this lane's sites in the span, which is of the larger side. Unless
// `component` is negative, r is that of the separation.
template <class Team, class Use>
GPUCOORD_INLINE void for_each_distance(const PointTables &tables, const PointSum &pairs,
                                       int component, const Span &span, const Team &team,
                                       const Use &use)
{
  const bool by_row = tables.set[pairs.rows].count >= tables.set[pairs.columns].count;
  const SetView &many = tables.set[by_row ? pairs.rows : pairs.columns];
  const SetView &few = tables.set[by_row ? pairs.columns : pairs.rows];
  for (int i = span.begin + team.lane; i < span.end; i += Team::size) {
    const Site own{tables.bodies.position(many.member[i]),
                   tables.bodies.key(many.member[i], many.by_molecule)};
    for (int j = 0; j < few.count; ++j) {
      if (tables.bodies.key(few.member[j], few.by_molecule) == own.key) continue;
      const Vec3d d = own.position - tables.bodies.position(few.member[j]);
      const Vec3d image = pairs.periodic ? tables.nearest(d) : d;
      use(component < 0 ? std::sqrt(norm2(image)) : by_row ? image[component] : -image[component]);
    }
  }
}

} // namespace gpucoord
