// Linear sums that meet all columns: one pass finds the value and the gradients, and
// the backward one only scales those. The first task of each band of rows does the whole band.
#pragma once

#include "kernels/host/column_block.h"

namespace gpucoord {
namespace { // Each instruction set needs its own copy.

class Band {
public:
  Band(const PointTables &tables, const PointSum &pairs, int task)
      : tables_(tables), pairs_(pairs), task_(task), columns_(tables.set[pairs.columns])
  {
    const int slice = (task - pairs.first_task) / pairs.row_count;
    const int first_row = (task - pairs.first_task) % pairs.row_count;
    const BandLayout layout{pairs, columns_.count};
    Vec3d *kept = tables.band_gradient + pairs.first_band_gradient;
    rows_ = {first_row, lesser(first_row + pairs.band_rows, pairs.row_count)};
    slice_ = slice_of(columns_.count, slice, pairs.slices);
    if (pairs.each_pair_once) slice_.begin = greater(slice_.begin, first_row + 1);
    of_row_ = kept + layout.of_rows(slice);
    of_column_ = kept + layout.of_columns(first_row / pairs.band_rows);
    virial_ = kept + layout.virial(slice, first_row / pairs.band_rows);
  }

  template <bool with_virial, class Function> void forward(const Function &given) const
  {
    const Function function = given; // A copy can't alias the reactions.
    ColumnBlock block(tables_, pairs_);
    PairSum total{};
    Doubles virial[virial_size]{};
    for (int row = rows_.begin; row < rows_.end; ++row) of_row_[row] = {};
    for (int first = slice_.begin; first < slice_.end; first += ColumnBlock::capacity) {
      block.clear();
      for (int k = first; k < lesser(first + ColumnBlock::capacity, slice_.end); ++k)
        block.add(columns_.member[k]);
      block.seal(true);
      for (int row = rows_.begin; row < rows_.end; ++row) {
        Doubles value{};
        Vec3<Doubles> gradient{};
        const auto add_pairs = [&](int k, const Vec3<Doubles> &d, const auto &counted) {
          const Vec3<Doubles> g = function.backward(d, counted);
          value += function.forward(d, counted).value;
          gradient += g;
          block.react(k, g);
          if constexpr (with_virial) add_to_virial(d, g, virial);
        };
        const PointTask own(tables_, pairs_, task_ + row - rows_.begin);
        if (!block.meet(own.site, pairs_.each_pair_once ? greater(row + 1 - first, 0) : 0,
                        add_pairs))
          continue;
        total.value += Lanes<Doubles>::sum(value);
        of_row_[row] += sum_of_lanes(gradient);
      }
      for (int k = 0; k < block.count(); ++k) {
        of_column_[first + k] = block.reaction(k);
        total.steepness += largest_component(of_column_[first + k]);
      }
    }
    for (int row = rows_.begin; row < rows_.end; ++row) {
      total.steepness += largest_component(of_row_[row]);
      if (tables_.task_gradient != nullptr)
        tables_.task_gradient[task_ + row - rows_.begin] = of_row_[row];
    }
    tables_.task_sum[task_] = total;
    virial_[0] = sum_of_lanes({virial[0], virial[1], virial[2]});
    virial_[1] = sum_of_lanes({virial[3], virial[4], virial[5]});
  }

  void backward(double weight, bool alone) const
  {
    const double inverse_bound = 1 / tables_.gradient_bound();
    const auto scatter = [&](const SlotRange &sources, const int *body, const Vec3d *gradient) {
      for (int k = sources.begin; k < sources.end; ++k)
        if (!is_zero(gradient[k]))
          tables_.scatter_gradient(body[k], gradient[k] * weight, inverse_bound, alone);
    };
    scatter(rows_, tables_.set[pairs_.rows].member, of_row_);
    scatter(slice_, columns_.member, of_column_);
    for (int c = 0; c < virial_size && tables_.task_virial != nullptr; ++c)
      tables_.task_virial[std::ptrdiff_t{virial_size} * task_ + c] = weight * virial_[c / 3][c % 3];
  }

private:
  const PointTables &tables_;
  const PointSum &pairs_;
  int task_;
  const SetView &columns_;
  SlotRange rows_{}, slice_{};
  Vec3d *of_row_, *of_column_, *virial_;
};

template <bool backward, class Functions>
void run_bands(const PointTables &tables, int number, int begin, int end, bool alone)
{
  const PointSum &pairs = tables.point_sum[number];
  for (int task = begin; task < end; ++task) {
    if ((task - pairs.first_task) % pairs.row_count % pairs.band_rows != 0) continue;
    const Band band(tables, pairs, task);
    if constexpr (backward) {
      band.backward(tables.adjoint[number], alone);
    } else {
      pairs.function.template visit<Functions>([&](const auto &function) {
        if (tables.task_virial != nullptr)
          band.template forward<true>(function);
        else
          band.template forward<false>(function);
      });
    }
  }
}

} // namespace
} // namespace gpucoord
