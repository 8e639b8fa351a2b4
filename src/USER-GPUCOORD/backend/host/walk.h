// Walks on the host: a row's candidates are copied into a block, and met across the lanes. Rows
// that have the same candidates share the block.
#pragma once

#include "backend/host/band_walk.h"
#include "backend/host/team.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

template <bool backward, class Evaluator> class HostWalk {
public:
  HostWalk(const Step &step, int term, const Evaluator &evaluator, bool alone)
      : step_(step), number_(term), term_(step.term[term]), columns_(step.set[term_.columns]),
        evaluator_(evaluator), inverse_bound_(backward ? 1 / step.gradient_bound() : 0),
        alone_(alone), block_(step, term_)
  {
  }

  void run(int begin, int end)
  {
    for (int task = begin; forms_row_gradients() && task < end; ++task)
      step_.task_gradient[task] = {};
    int replayed = 0;
    for (int task = begin; backward && task < end; ++task)
      replayed += replay(step_, number_, task, SoloTeam{}) ? 1 : 0;
    if (replayed == end - begin) return;
    if (meets_all_columns(term_, columns_)) {
      // Consecutive tasks are the rows of one slice.
      for (int next = 0; begin < end; begin = next) {
        next = lesser(end, begin + term_.row_count - (begin - term_.first_task) % term_.row_count);
        meet_slice(begin, next);
      }
      return;
    }
    for (int task = begin; task < end; ++task) {
      const WalkTask row(step_, term_, task);
      if (backward && (has_room(task) || adjoint_of(step_, number_, row.row) == 0)) continue;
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
    return !backward && step_.task_gradient != nullptr;
  }

  // Whether all the task's pairs so far are kept.
  [[nodiscard]] bool has_room(int task) const
  {
    return step_.kept != nullptr && step_.kept_count[task] <= step_.kept_room;
  }

  void keep(int task, int first, const Vec3<Doubles> &g) const
  {
    int &count = step_.kept_count[task];
    KeptPair *kept = step_.kept + std::ptrdiff_t{task} * step_.kept_room;
    for (unsigned lanes = Lanes<Doubles>::below(Doubles{}, largest_component(g)); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      if (count < step_.kept_room)
        kept[count] = {{g.x[lane], g.y[lane], g.z[lane]}, block_.body(first + lane)};
      ++count;
    }
  }

  template <class Use> void for_each_candidate(const WalkTask &row, const Use &use) const
  {
    if (term_.partner != nullptr) {
      for (std::int64_t k = term_.first_partner[row.row]; k < term_.first_partner[row.row + 1]; ++k)
        use(columns_.member[term_.partner[k]]);
      return;
    }
    const Stencil cells = step_.stencil(columns_, row.site.position, term_.cutoff);
    const auto use_all = [&](const SlotRange &slots) {
      for (int slot = slots.begin; slot < slots.end; ++slot) use(columns_.body[slot]);
    };
    if (cells.is_futile(columns_.count))
      use_all(slice_of(columns_.count, row.slice, term_.slices));
    else if (row.slice == 0)
      cells.for_each([&](const StencilCell &cell) { use_all(cell.slots); });
  }

  void meet_slice(int begin, int end)
  {
    for (int task = begin; task < end && !backward && step_.kept != nullptr; ++task)
      if (is_dense(term_)) step_.kept_count[task] = step_.kept_room + 1;
    const SlotRange slice =
        slice_of(columns_.count, (begin - term_.first_task) / term_.row_count, term_.slices);
    for (int first = slice.begin; first < slice.end; first += ColumnBlock::capacity) {
      const int last = lesser(first + ColumnBlock::capacity, slice.end);
      if (term_.each_pair_once && last <= (begin - term_.first_task) % term_.row_count) continue;
      for (int source = first; source < last; ++source) block_.add(columns_.member[source]);
      block_.seal(backward);
      for (int task = begin; task < end; ++task) {
        const WalkTask row(step_, term_, task);
        meet(row, task, term_.each_pair_once ? greater(row.row + 1 - first, 0) : 0);
      }
      react();
    }
  }

  void finish_block(const WalkTask &row, int task)
  {
    block_.seal(backward);
    meet(row, task, 0);
    react();
  }

  void meet(const WalkTask &row, int task, int first)
  {
    using L = Lanes<Doubles>;
    const double adjoint = backward ? adjoint_of(step_, number_, row.row) : 1;
    if (adjoint == 0 || (backward && has_room(task))) return;
    bool keeps = !backward && has_room(task);
    const bool with_gradient = forms_row_gradients();
    const Evaluator evaluator = evaluator_; // A copy can't alias the reactions.
    const bool with_virial = backward && step_.task_virial != nullptr;
    PairValue<Doubles> sum{};
    Vec3<Doubles> gradient{};
    Doubles virial[virial_size]{};
    const auto add_pairs = [&](int k, const Vec3<Doubles> &d, const auto &counted) {
      if constexpr (backward) {
        const Vec3<Doubles> g = evaluator.backward(d, counted) * splat<Doubles>(adjoint);
        gradient += g;
        block_.react(k, g);
        if (with_virial) add_to_virial(d, g, virial);
      } else {
        const PairValue<Doubles> pair = evaluator.forward(d, counted);
        sum = {sum.value + pair.value, sum.steepness + pair.steepness};
        if (!keeps && !with_gradient) return;
        const Vec3<Doubles> g = evaluator.backward(d, counted);
        gradient += g;
        if (!keeps) return;
        keep(task, k, g);
        keeps = has_room(task);
      }
    };
    if (!block_.meet(row.site, first, add_pairs)) return;
    if constexpr (backward) {
      step_.scatter_gradient(row.body, sum_of_lanes(gradient), inverse_bound_, alone_);
      for (int c = 0; c < virial_size && with_virial; ++c)
        step_.task_virial[std::ptrdiff_t{virial_size} * task + c] += L::sum(virial[c]);
    } else {
      step_.task_sum[task].value += L::sum(sum.value);
      step_.task_sum[task].steepness += L::sum(sum.steepness);
      if (with_gradient) step_.task_gradient[task] += sum_of_lanes(gradient);
    }
  }

  void react()
  {
    for (int k = 0; backward && k < block_.count(); ++k) {
      const Vec3d g = block_.reaction(k);
      if (!is_zero(g)) step_.scatter_gradient(block_.body(k), g, inverse_bound_, alone_);
    }
    block_.clear();
  }

  const Step &step_;
  int number_;
  const TermView &term_;
  const SetView &columns_;
  const Evaluator evaluator_;
  double inverse_bound_;
  bool alone_;
  ColumnBlock block_;
};

template <bool backward> void walk_tasks(const Step &step, int begin, int end, bool alone)
{
  for (int task = begin; task < end; ++task) {
    if (!backward) step.task_sum[task] = {};
    if (!backward && step.kept != nullptr) step.kept_count[task] = 0;
    for (int c = 0; c < virial_size && backward && step.task_virial != nullptr; ++c)
      step.task_virial[std::ptrdiff_t{virial_size} * task + c] = 0;
  }
  for (int next = 0; begin < end; begin = next) {
    const int number = step.term_of_task[begin];
    const TermView &term = step.term[number];
    next = lesser(end, term.first_task + term.slices * term.row_count);
    if (walk_is_idle(step, number, backward)) continue;
    if (term.band_rows > 0 && step.band_gradient != nullptr) {
      walk_bands<backward>(step, number, begin, next, alone);
      continue;
    }
    term.evaluator.visit([&](const auto &evaluator) {
      HostWalk<backward, std::decay_t<decltype(evaluator)>>(step, number, evaluator, alone)
          .run(begin, next);
    });
  }
}

} // namespace
} // namespace gpucoord
