// Passes over bonds on a GPU. A row has one thread, or a few that share its bonds where there are
// too few rows to keep the GPU busy.
#include "backend/cuda/bond_queue.cuh"
#include "backend/cuda/grid_sum.cuh"
#include "backend/cuda/team.cuh"
#include "colvar/order/bond_kernels.h"

namespace gpucoord {
namespace {

constexpr int blocks_per_multiprocessor = 8;
constexpr int most_sharers = 8;

class SharedRow {
public:
  using V = double;
  using Slots = int;

  // `sharers` is a power of two.
  __device__ SharedRow(const Step &step, const BondPass &pass, BondQueues &queues, int row,
                       int sharers)
      : own(lesser(row, pass.row_count - 1)), step_(step), neighbors_(pass.neighbors),
        queues_(queues), is_own_(row < pass.row_count && is_own_slot(step, neighbors_.rows, row)),
        sharers_(sharers), place_(static_cast<int>(threadIdx.x) & (sharers - 1))
  {
  }

  static __device__ double gather(const double *data, int slot) { return data[slot]; }

  template <class Use> __device__ __forceinline__ void for_each_bond(const Use &use) const
  {
    BondQueue queue(step_, neighbors_, queues_, own, is_own_);
    BondQueue::Cursor cursor;
    while (WarpTeam::any(queue.has_more())) {
      const int length = queue.fill(cursor);
      __syncwarp();
#pragma unroll 1
      for (int k = place_; k < length; k += sharers_) use(queue.separation(k), queue.slot(k));
    }
  }

  [[nodiscard]] __device__ double total(double own_part) const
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
  const Step &step_;
  const Neighbors &neighbors_;
  BondQueues &queues_;
  bool is_own_;
  int sharers_;
  int place_;
};

template <BondRole role, class Evaluator>
__global__ void __launch_bounds__(bond_threads)
    pass_rows(const __grid_constant__ Step step, const __grid_constant__ BondPass pass,
              const __grid_constant__ Evaluator evaluator, int sharers, GridSumSpace *space)
{
  if (is_idle(step, pass)) return;
  __shared__ BondQueues queues;
  const auto thread = static_cast<int>(threadIdx.x);
  if constexpr (role != BondRole::pull_back) {
    if (thread < image_count) queues.shift[thread] = image_shift(step.motion.lattice, thread);
    __syncthreads();
  }
  double virial[virial_size]{};
  const int rows = bond_threads / sharers;
  for (int first = static_cast<int>(blockIdx.x) * rows; first < pass.row_count;
       first += static_cast<int>(gridDim.x) * rows) {
    const SharedRow row(step, pass, queues, first + thread / sharers, sharers);
    BondKernel<Evaluator, SharedRow>(pass, evaluator, row).template run<role>(virial);
  }
  if (role == BondRole::as_site && pass.wants_virial)
    grid_sum<bond_threads>(*space, virial,
                           [&](int k, double sum) { pass.totals->virial[k] += sum; });
}

} // namespace

void launch_bonds(const Gpu &gpu, const Step &step, const BondWork &work, GridSumSpace *space)
{
  const int resident = gpu.multiprocessors * blocks_per_multiprocessor * bond_threads;
  int sharers = work.pass.role == BondRole::pull_back ? 1 : most_sharers;
  while (sharers > 1 && work.pass.row_count > resident / sharers) sharers /= 2;
  int blocks = ceil_div(work.pass.row_count, bond_threads / sharers);
  if (work.pass.wants_virial) blocks = lesser(blocks, GridSumSpace::max_blocks);
  with_bond_kernel(work, [&](const auto &evaluator, auto role) {
    gpu.launch("bonds", pass_rows<decltype(role)::value, std::decay_t<decltype(evaluator)>>,
               {blocks, bond_threads}, step, work.pass, evaluator, sharers, space);
  });
}

} // namespace gpucoord
