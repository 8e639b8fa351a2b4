// Passes over bonds on a GPU. A row has one thread, or a few that share its bonds where there are
// too few rows to keep the GPU busy.
#pragma once

#include "device/cuda/grid_sum.cuh"
#include "device/cuda/team.cuh"
#include "kernels/bond_loop.h"
#include "kernels/cuda/block_tallies.cuh"
#include "kernels/cuda/bond_queue.cuh"

namespace gpucoord {

// A pass has the code only if it may need it: that which `keeps` its bonds, and that which `halves`
// its pairs.
template <bool only_tiles, bool keeps, bool halves> class SharedRow : public OneLane {
public:
  __device__ SharedRow(const SiteTables &tables, const BondPass &pass, BondQueues &queues, int row)
      : own(lesser(row, pass.row_count - 1)), tables_(tables), neighbors_(pass.neighbors),
        kept_(pass.kept), each_pair_once_(halves && pass.has_each_pair_once), queues_(queues),
        is_own_(row < pass.row_count && is_own_slot(tables, neighbors_.rows, row)),
        sharers_(pass.sharers), place_(static_cast<int>(threadIdx.x) & (sharers_ - 1))
  {
  }

  template <class Use> __device__ __forceinline__ void for_each_bond(const Use &use) const
  {
    const int thread = own * sharers_ + place_;
    int length = kept_.are_there && is_own_ ? kept_.length[thread] : 0;
    const bool reuses = kept_.are_there && !WarpTeam::any(length > KeptBonds::room);
    BondQueue<only_tiles> queue(tables_, neighbors_, queues_, own, is_own_ && !reuses, place_,
                                sharers_);
    typename BondQueue<only_tiles>::Cursor cursor;
    int noted = 0;
    do {
      if (reuses) {
        queue.take(kept_, thread, length);
      } else {
        length = queue.fill(cursor, each_pair_once_);
        if (sharers_ > 1) length = queue.even_out(length, total(length), place_);
        if (keeps && kept_.are_wanted()) queue.note(kept_, thread, length, noted);
      }
      __syncwarp();
#pragma unroll 1
      for (int k = 0; k < length; ++k) use(queue.separation(k), queue.slot(k), true);
    } while (WarpTeam::any(queue.has_more()));
    if (keeps && kept_.are_wanted() && is_own_) kept_.length[thread] = noted;
  }

  template <class T> [[nodiscard]] __device__ T total(T own_part) const
  {
#pragma unroll
    for (int apart = 1; apart < most_bond_sharers; apart *= 2)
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
  const KeptBonds &kept_;
  bool each_pair_once_;
  BondQueues &queues_;
  bool is_own_;
  int sharers_;
  int place_;
};

// The `usual` case has tiles and an elementary switch.
template <BondRole role, bool usual, class Evaluator>
__device__ __forceinline__ void pass_own_rows(const SiteTables &tables, const BondPass &pass,
                                              const Evaluator &evaluator, BondQueues &queues,
                                              GridSumSpace &space)
{
  double virial[virial_size]{};
  const BlockTallies tallies(pass.tallies);
  const auto tally = [&](int bin, double amount) { tallies.add(bin, amount); };
  if constexpr (keeps_tallies<role, Evaluator>) tallies.clear();
  const int rows = bond_threads / pass.sharers;
  for (int first = static_cast<int>(blockIdx.x) * rows; first < pass.row_count;
       first += static_cast<int>(gridDim.x) * rows) {
    const SharedRow<usual, role == BondRole::sums, keeps_tallies<role, Evaluator>> row(
        tables, pass, queues, first + static_cast<int>(threadIdx.x) / pass.sharers);
    pass_over<role, usual>(tables, pass, evaluator, row, tally, virial);
  }
  if constexpr (keeps_tallies<role, Evaluator>) tallies.hand_in();
  if (role == BondRole::as_site && pass.virial != nullptr)
    grid_sum<bond_threads>(space, virial, [&](int k, double sum) { pass.virial[k] += sum; });
}

// Out of line, so that its calls cost the usual case no registers.
template <BondRole role, class Evaluator>
__device__ __noinline__ void pass_unusual_rows(const SiteTables &tables, const BondPass &pass,
                                               const Evaluator &evaluator, BondQueues &queues,
                                               GridSumSpace &space)
{
  pass_own_rows<role, false>(tables, pass, evaluator, queues, space);
}

template <BondRole role, class Evaluator>
__global__ void __launch_bounds__(bond_threads, resident_bond_blocks<Evaluator>)
    pass_rows(const __grid_constant__ SiteTables tables, const __grid_constant__ BondPass pass,
              const __grid_constant__ Evaluator evaluator, GridSumSpace *space)
{
  if (is_idle(tables, pass)) return;
  __shared__ BondQueues queues;
  if constexpr (role != BondRole::site_adjoints) {
    const auto thread = static_cast<int>(threadIdx.x);
    if (thread < image_count) queues.shift[thread] = image_shift(tables.motion.lattice, thread);
    __syncthreads();
    if (!pass.function.is_elementary || !pass.neighbors.are_on_tiles(tables))
      return pass_unusual_rows<role>(tables, pass, evaluator, queues, *space);
  }
  pass_own_rows<role, true>(tables, pass, evaluator, queues, *space);
}

template <class Evaluators>
void launch_bonds(const Gpu &gpu, const SiteTables &tables, const BondWork &work)
{
  const BondPass &pass = work.pass;
  with_bond_kernel<Evaluators>(work, [&](const auto &evaluator, auto role) {
    using Evaluator = std::decay_t<decltype(evaluator)>;
    int blocks = ceil_div(pass.row_count, bond_threads / pass.sharers);
    if (pass.virial != nullptr) blocks = lesser(blocks, GridSumSpace::max_blocks);
    gpu.launch(work.evaluator.name, pass_rows<decltype(role)::value, Evaluator>,
               {blocks, bond_threads, false, BlockTallies::bytes_for(pass.tallies.bins)}, tables,
               pass, evaluator, gpu.sum_space);
  });
}

} // namespace gpucoord
