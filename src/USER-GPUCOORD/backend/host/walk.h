// Walks on the host: a row's candidates are copied into a block, and met across the lanes. Rows
// that have the same candidates share the block.
#pragma once

#include "backend/host/simd.h"
#include "backend/host/team.h"
#include "colvar/walk.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

template <bool backward, class Evaluator> class HostWalk {
public:
  HostWalk(const Step &step, int term, const Evaluator &evaluator, bool alone)
      : step_(step), number_(term), term_(step.term[term]), columns_(step.set[term_.columns]),
        evaluator_(evaluator), inverse_bound_(backward ? 1 / step.gradient_bound() : 0),
        alone_(alone)
  {
  }

  void run(int begin, int end)
  {
    int replayed = 0;
    for (int task = begin; backward && task < end; ++task)
      replayed += replay(step_, number_, task, SoloTeam{}) ? 1 : 0;
    if (replayed == end - begin) return;
    if (term_.partner == nullptr && !walks_cells(step_, term_)) {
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
        add(body);
        if (count_ == capacity) finish_block(row, task);
      });
      finish_block(row, task);
    }
  }

private:
  static constexpr int capacity = 512;
  static constexpr int vectors = capacity / double_lanes;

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
        kept[count] = {{g.x[lane], g.y[lane], g.z[lane]}, body_[first + lane]};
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
    // Where pairs are this dense, finding them again is as quick as keeping them.
    for (int task = begin; task < end && !backward && step_.kept != nullptr; ++task)
      if (term_.row_count > 1 || term_.cutoff == no_cutoff)
        step_.kept_count[task] = step_.kept_room + 1;
    const SlotRange slice =
        slice_of(columns_.count, (begin - term_.first_task) / term_.row_count, term_.slices);
    for (int first = slice.begin; first < slice.end; first += capacity) {
      const int last = lesser(first + capacity, slice.end);
      if (term_.each_pair_once && last <= (begin - term_.first_task) % term_.row_count) continue;
      for (int source = first; source < last; ++source) add(columns_.member[source]);
      seal();
      for (int task = begin; task < end; ++task) {
        const WalkTask row(step_, term_, task);
        meet(row, task, term_.each_pair_once ? greater(row.row + 1 - first, 0) : 0);
      }
      react();
    }
  }

  void add(int body)
  {
    const Vec3d position = step_.bodies.position(body);
    for (int axis = 0; axis < 3; ++axis) position_[axis][count_] = position[axis];
    key_[count_] = step_.bodies.key(body, columns_.by_molecule);
    body_[count_++] = body;
  }

  // The lanes past the end must hold numbers.
  void seal()
  {
    for (int k = count_; k % double_lanes != 0; ++k)
      position_[0][k] = position_[1][k] = position_[2][k] = key_[k] = 0;
    for (int v = 0; backward && v < ceil_div(count_, double_lanes); ++v)
      reaction_[v] = Vec3<Doubles>{};
  }

  void finish_block(const WalkTask &row, int task)
  {
    seal();
    meet(row, task, 0);
    react();
  }

  void meet(const WalkTask &row, int task, int first)
  {
    using L = Lanes<Doubles>;
    const double adjoint = backward ? adjoint_of(step_, number_, row.row) : 1;
    if (adjoint == 0 || (backward && has_room(task))) return;
    bool keeps = !backward && has_room(task);
    const NearestImage &nearest = step_.nearest;
    const Evaluator evaluator = evaluator_; // A copy can't alias the reactions.
    const Doubles cutoff2 = splat<Doubles>(loose_cutoff2(term_));
    const bool with_virial = backward && step_.task_virial != nullptr;
    const bool periodic = term_.periodic;
    const int count = count_;
    PairValue<Doubles> sum{};
    Vec3<Doubles> gradient{};
    Doubles virial[virial_size]{};
    bool met = false;
    for (int k = first / double_lanes * double_lanes; k < count; k += double_lanes) {
      Vec3<Doubles> d = as<Doubles>(row.site.position) - Vec3<Doubles>{L::load(&position_[0][k]),
                                                                       L::load(&position_[1][k]),
                                                                       L::load(&position_[2][k])};
      if (periodic) d = nearest(d);
      if (L::below(norm2(d), cutoff2) == 0) continue;
      met = true;
      const Integers index = L::indices() + k;
      const auto counted = L::load(&key_[k]) != row.site.key && index >= first && index < count;
      if constexpr (backward) {
        const Vec3<Doubles> g = evaluator.backward(d, counted) * splat<Doubles>(adjoint);
        gradient += g;
        reaction_[k / double_lanes] -= g;
        if (with_virial) add_to_virial(d, g, virial);
      } else {
        const PairValue<Doubles> pair = evaluator.forward(d, counted);
        sum = {sum.value + pair.value, sum.steepness + pair.steepness};
        if (!keeps) continue;
        keep(task, k, evaluator.backward(d, counted));
        keeps = has_room(task);
      }
    }
    if (!met) return;
    if constexpr (backward) {
      step_.scatter_gradient(row.body, {L::sum(gradient.x), L::sum(gradient.y), L::sum(gradient.z)},
                             inverse_bound_, alone_);
      for (int c = 0; c < virial_size && with_virial; ++c)
        step_.task_virial[std::ptrdiff_t{virial_size} * task + c] += L::sum(virial[c]);
    } else {
      step_.task_sum[task].value += L::sum(sum.value);
      step_.task_sum[task].steepness += L::sum(sum.steepness);
    }
  }

  void react()
  {
    for (int k = 0; backward && k < count_; ++k) {
      const Vec3<Doubles> &lanes = reaction_[k / double_lanes];
      const Vec3d g{lanes.x[k % double_lanes], lanes.y[k % double_lanes],
                    lanes.z[k % double_lanes]};
      if (g.x != 0 || g.y != 0 || g.z != 0)
        step_.scatter_gradient(body_[k], g, inverse_bound_, alone_);
    }
    count_ = 0;
  }

  const Step &step_;
  int number_;
  const TermView &term_;
  const SetView &columns_;
  const Evaluator evaluator_;
  double inverse_bound_;
  bool alone_;

  int count_ = 0;
  int body_[capacity];
  alignas(64) double position_[3][capacity];
  alignas(64) ExclusionKey key_[capacity];
  Vec3<Doubles> reaction_[backward ? vectors : 1];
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
    term.evaluator.visit([&](const auto &evaluator) {
      HostWalk<backward, std::decay_t<decltype(evaluator)>>(step, number, evaluator, alone)
          .run(begin, next);
    });
  }
}

} // namespace
} // namespace gpucoord
