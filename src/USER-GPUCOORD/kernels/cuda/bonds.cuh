// Passes over bonds on a GPU. A row has one thread, or a few that share its bonds where there are
// too few rows to keep the GPU busy.
#pragma once

#include "device/cuda/grid_sum.cuh"
#include "device/cuda/team.cuh"
#include "kernels/bond_loop.h"
#include "kernels/cuda/bond_queue.cuh"

namespace gpucoord {

// A first shell has about twelve bonds, so more threads on a row would idle.
constexpr int most_sharers = 8;

template <bool only_tiles> class SharedRow {
public:
  using V = double;
  using Slots = int;

  // `sharers` is a power of two.
  __device__ SharedRow(const SiteTables &tables, const BondPass &pass, BondQueues &queues, int row,
                       int sharers)
      : own(lesser(row, pass.row_count - 1)), tables_(tables), neighbors_(pass.neighbors),
        queues_(queues), is_own_(row < pass.row_count && is_own_slot(tables, neighbors_.rows, row)),
        sharers_(sharers), place_(static_cast<int>(threadIdx.x) & (sharers - 1))
  {
  }

  static __device__ double gather(const double *data, int slot) { return data[slot]; }

  template <class Use> __device__ __forceinline__ void for_each_bond(const Use &use) const
  {
    BondQueue<only_tiles> queue(tables_, neighbors_, queues_, own, is_own_, place_, sharers_);
    typename BondQueue<only_tiles>::Cursor cursor;
    while (WarpTeam::any(queue.has_more())) {
      int length = queue.fill(cursor);
      if (sharers_ > 1) length = queue.even_out(length, total(length), place_);
      __syncwarp();
#pragma unroll 1
      for (int k = 0; k < length; ++k) use(queue.separation(k), queue.slot(k), true);
    }
  }

  template <class T> [[nodiscard]] __device__ T total(T own_part) const
  {
#pragma unroll
    for (int apart = 1; apart < most_sharers; apart *= 2)
      if (apart < sharers_) own_part += __shfl_xor_sync(all_lanes, own_part, apart);
    return own_part;
  }

  template <class Use> __device__ __forceinline__ void for_each_row(const Use &use) const
  {
    if (is_own_ && place_ == 0) use(0, own);
  }

  int own;

private:
  const SiteTables &tables_;
  const Neighbors &neighbors_;
  BondQueues &queues_;
  bool is_own_;
  int sharers_;
  int place_;
};

// The `usual` case has tiles and an elementary switch.
template <BondRole role, bool usual, class Evaluator>
__device__ __forceinline__ void pass_own_rows(const SiteTables &tables, const BondPass &pass,
                                              const Evaluator &evaluator, int sharers,
                                              BondQueues &queues, GridSumSpace &space)
{
  double virial[virial_size]{};
  const int rows = bond_threads / sharers;
  for (int first = static_cast<int>(blockIdx.x) * rows; first < pass.row_count;
       first += static_cast<int>(gridDim.x) * rows) {
    const SharedRow<usual> row(tables, pass, queues,
                               first + static_cast<int>(threadIdx.x) / sharers, sharers);
    BondLoop<Evaluator, SharedRow<usual>, usual>(pass, evaluator, row).template run<role>(virial);
  }
  if (role == BondRole::as_site && pass.virial != nullptr)
    grid_sum<bond_threads>(space, virial, [&](int k, double sum) { pass.virial[k] += sum; });
}

// Out of line, so that its calls cost the usual case no registers.
template <BondRole role, class Evaluator>
__device__ __noinline__ void pass_unusual_rows(const SiteTables &tables, const BondPass &pass,
                                               const Evaluator &evaluator, int sharers,
                                               BondQueues &queues, GridSumSpace &space)
{
  pass_own_rows<role, false>(tables, pass, evaluator, sharers, queues, space);
}

template <BondRole role, class Evaluator>
__global__ void __launch_bounds__(bond_threads, resident_bond_blocks<Evaluator>)
    pass_rows(const __grid_constant__ SiteTables tables, const __grid_constant__ BondPass pass,
              const __grid_constant__ Evaluator evaluator, int sharers, GridSumSpace *space)
{
  if (is_idle(tables, pass)) return;
  __shared__ BondQueues queues;
  if constexpr (role != BondRole::site_adjoints) {
    const auto thread = static_cast<int>(threadIdx.x);
    if (thread < image_count) queues.shift[thread] = image_shift(tables.motion.lattice, thread);
    __syncthreads();
    if (!pass.function.is_elementary || !pass.neighbors.are_on_tiles(tables))
      return pass_unusual_rows<role>(tables, pass, evaluator, sharers, queues, *space);
  }
  pass_own_rows<role, true>(tables, pass, evaluator, sharers, queues, *space);
}

template <class Evaluators>
void launch_bonds(const Gpu &gpu, const SiteTables &tables, const BondWork &work)
{
  const BondPass &pass = work.pass;
  with_bond_kernel<Evaluators>(work, [&](const auto &evaluator, auto role) {
    using Evaluator = std::decay_t<decltype(evaluator)>;
    const int resident = gpu.multiprocessors * resident_bond_blocks<Evaluator> * bond_threads;
    int sharers = pass.role == BondRole::site_adjoints ? 1 : most_sharers;
    while (sharers > 1 && pass.row_count > resident / sharers) sharers /= 2;
    int blocks = ceil_div(pass.row_count, bond_threads / sharers);
    if (pass.virial != nullptr) blocks = lesser(blocks, GridSumSpace::max_blocks);
    gpu.launch(work.evaluator.name, pass_rows<decltype(role)::value, Evaluator>,
               {blocks, bond_threads}, tables, pass, evaluator, sharers, gpu.sum_space);
  });
}

} // namespace gpucoord
