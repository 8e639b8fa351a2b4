// The points path on the host: a row's candidates are copied into a block, and met across the
// lanes. Rows that have the same candidates share the block.
#pragma once

#include "device/host/team.h"
#include "kernels/host/point_bands.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

template <bool backward, class Function> class HostPoints {
public:
  HostPoints(const PointTables &tables, int number, const Function &function, bool alone)
      : tables_(tables), number_(number), pairs_(tables.point_sum[number]),
        columns_(tables.set[pairs_.columns]), function_(function),
        inverse_bound_(backward ? 1 / tables.gradient_bound() : 0), alone_(alone),
        block_(tables, pairs_)
  {
  }

  void run(int begin, int end)
  {
    for (int task = begin; forms_row_gradients() && task < end; ++task)
      tables_.task_gradient[task] = {};
    int replayed = 0;
    for (int task = begin; backward && task < end; ++task)
      replayed += replay(tables_, number_, task, SoloTeam{}) ? 1 : 0;
    if (replayed == end - begin) return;
    if (meets_all_columns(pairs_, columns_)) {
      // Consecutive tasks are the rows of one slice.
      for (int next = 0; begin < end; begin = next) {
        next =
            lesser(end, begin + pairs_.row_count - (begin - pairs_.first_task) % pairs_.row_count);
        meet_slice(begin, next);
      }
      return;
    }
    for (int task = begin; task < end; ++task) {
      const PointTask row(tables_, pairs_, task);
      if (backward && (has_room(task) || adjoint_of(tables_, number_, row.row) == 0)) continue;
      for_each_candidate(row, [&](int body) {
        block_.add(body);
        if (block_.count() == ColumnBlock::capacity) finish_block(row, task);
      });
      finish_block(row, task);
    }
  }

private:
  [[nodiscard]] bool forms_row_gradients() const
  {
    return !backward && tables_.task_gradient != nullptr;
  }

  // Whether all the task's pairs so far are kept.
  [[nodiscard]] bool has_room(int task) const
  {
    return tables_.kept != nullptr && tables_.kept_count[task] <= tables_.kept_room;
  }

  void keep(int task, int first, const Vec3<Doubles> &g) const
  {
    int &count = tables_.kept_count[task];
    KeptPair *kept = tables_.kept + std::ptrdiff_t{task} * tables_.kept_room;
    for (unsigned lanes = Lanes<Doubles>::below(Doubles{}, largest_component(g)); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      if (count < tables_.kept_room)
        kept[count] = {{g.x[lane], g.y[lane], g.z[lane]}, block_.body(first + lane)};
      ++count;
    }
  }

  template <class Use> void for_each_candidate(const PointTask &row, const Use &use) const
  {
    if (pairs_.partner != nullptr) {
      for (std::int64_t k = pairs_.first_partner[row.row]; k < pairs_.first_partner[row.row + 1];
           ++k)
        use(columns_.member[pairs_.partner[k]]);
      return;
    }
    const Stencil cells = tables_.stencil(columns_, row.site.position, pairs_.cutoff);
    const auto use_all = [&](const SlotRange &slots) {
      for (int slot = slots.begin; slot < slots.end; ++slot) use(columns_.body[slot]);
    };
    if (cells.is_futile(columns_.count))
      use_all(slice_of(columns_.count, row.slice, pairs_.slices));
    else if (row.slice == 0)
      cells.for_each([&](const StencilCell &cell) { use_all(cell.slots); });
  }

  void meet_slice(int begin, int end)
  {
    for (int task = begin; task < end && !backward && tables_.kept != nullptr; ++task)
      if (is_dense(pairs_)) tables_.kept_count[task] = tables_.kept_room + 1;
    const SlotRange slice =
        slice_of(columns_.count, (begin - pairs_.first_task) / pairs_.row_count, pairs_.slices);
    for (int first = slice.begin; first < slice.end; first += ColumnBlock::capacity) {
      const int last = lesser(first + ColumnBlock::capacity, slice.end);
      if (pairs_.each_pair_once && last <= (begin - pairs_.first_task) % pairs_.row_count) continue;
      for (int source = first; source < last; ++source) block_.add(columns_.member[source]);
      block_.seal(backward);
      for (int task = begin; task < end; ++task) {
        const PointTask row(tables_, pairs_, task);
        meet(row, task, pairs_.each_pair_once ? greater(row.row + 1 - first, 0) : 0);
      }
      react();
    }
  }

  void finish_block(const PointTask &row, int task)
  {
    block_.seal(backward);
    meet(row, task, 0);
    react();
  }

  void meet(const PointTask &row, int task, int first)
  {
    using L = Lanes<Doubles>;
    const double adjoint = backward ? adjoint_of(tables_, number_, row.row) : 1;
    if (adjoint == 0 || (backward && has_room(task))) return;
    bool keeps = !backward && has_room(task);
    const bool with_gradient = forms_row_gradients();
    const Function function = function_; // A copy can't alias the reactions.
    const bool with_virial = backward && tables_.task_virial != nullptr;
    PairValue<Doubles> sum{};
    Vec3<Doubles> gradient{};
    Doubles virial[virial_size]{};
    const auto add_pairs = [&](int k, const Vec3<Doubles> &d, const auto &counted) {
      if constexpr (backward) {
        const Vec3<Doubles> g = function.backward(d, counted) * splat<Doubles>(adjoint);
        gradient += g;
        block_.react(k, g);
        if (with_virial) add_to_virial(d, g, virial);
      } else {
        const PairValue<Doubles> pair = function.forward(d, counted);
        sum = {sum.value + pair.value, sum.steepness + pair.steepness};
        if (!keeps && !with_gradient) return;
        const Vec3<Doubles> g = function.backward(d, counted);
        gradient += g;
        if (!keeps) return;
        keep(task, k, g);
        keeps = has_room(task);
      }
    };
    if (!block_.meet(row.site, first, add_pairs)) return;
    if constexpr (backward) {
      tables_.scatter_gradient(row.body, sum_of_lanes(gradient), inverse_bound_, alone_);
      for (int c = 0; c < virial_size && with_virial; ++c)
        tables_.task_virial[std::ptrdiff_t{virial_size} * task + c] += L::sum(virial[c]);
    } else {
      tables_.task_sum[task].value += L::sum(sum.value);
      tables_.task_sum[task].steepness += L::sum(sum.steepness);
      if (with_gradient) tables_.task_gradient[task] += sum_of_lanes(gradient);
    }
  }

  void react()
  {
    for (int k = 0; backward && k < block_.count(); ++k) {
      const Vec3d g = block_.reaction(k);
      if (!is_zero(g)) tables_.scatter_gradient(block_.body(k), g, inverse_bound_, alone_);
    }
    block_.clear();
  }

  const PointTables &tables_;
  int number_;
  const PointSum &pairs_;
  const SetView &columns_;
  const Function function_;
  double inverse_bound_;
  bool alone_;
  ColumnBlock block_;
};

template <bool backward, class Functions>
void run_point_tasks(const PointTables &tables, int begin, int end, bool alone)
{
  for (int task = begin; task < end; ++task) {
    if (!backward) tables.task_sum[task] = {};
    if (!backward && tables.kept != nullptr) tables.kept_count[task] = 0;
    for (int c = 0; c < virial_size && backward && tables.task_virial != nullptr; ++c)
      tables.task_virial[std::ptrdiff_t{virial_size} * task + c] = 0;
  }
  for (int next = 0; begin < end; begin = next) {
    const int number = tables.sum_of_task[begin];
    const PointSum &pairs = tables.point_sum[number];
    next = lesser(end, pairs.first_task + pairs.slices * pairs.row_count);
    if (sum_is_idle(tables, number, backward)) continue;
    if (pairs.band_rows > 0 && tables.band_gradient != nullptr) {
      run_bands<backward, Functions>(tables, number, begin, next, alone);
      continue;
    }
    pairs.function.template visit<Functions>([&](const auto &function) {
      HostPoints<backward, std::decay_t<decltype(function)>>(tables, number, function, alone)
          .run(begin, next);
    });
  }
}

} // namespace
} // namespace gpucoord
