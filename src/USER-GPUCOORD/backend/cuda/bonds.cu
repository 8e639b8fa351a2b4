// Passes over bonds on a GPU: a thread for each row. A warp looks for the next neighbours of all
// its rows, and then evaluates them together.
#include "backend/cuda/grid_sum.cuh"
#include "backend/cuda/team.cuh"
#include "colvar/order/bond_kernels.h"

namespace gpucoord {
namespace {

constexpr int bond_threads = 64;

class ThreadRow {
public:
  using V = double;
  using Slots = int;

  __device__ ThreadRow(const Step &step, const BondPass &pass, int row)
      : own(lesser(row, pass.row_count - 1)), step_(step), neighbors_(pass.neighbors),
        is_own_(row < pass.row_count && is_own_slot(step, neighbors_.rows, row))
  {
  }

  static __device__ double gather(const double *data, int slot) { return data[slot]; }

  template <class Use> __device__ void for_each_bond(const Use &use) const
  {
    NeighborCursor cursor;
    if (is_own_) cursor = NeighborCursor(step_, neighbors_, own);
    for (bool found = false; WarpTeam::any(found = cursor.advance(step_, neighbors_));)
      if (found) use(cursor.separation, cursor.slot);
  }

  template <class Use> __device__ void for_each_row(const Use &use) const
  {
    if (is_own_) use(0, own);
  }

  int own;

private:
  const Step &step_;
  const Neighbors &neighbors_;
  bool is_own_;
};

template <BondRole role, class Evaluator>
__global__ void __launch_bounds__(bond_threads)
    pass_rows(const __grid_constant__ Step step, const __grid_constant__ BondPass pass,
              const __grid_constant__ Evaluator evaluator, GridSumSpace *space)
{
  if (is_idle(step, pass)) return;
  double virial[virial_size]{};
  for (auto first = static_cast<int>(blockIdx.x * bond_threads); first < pass.row_count;
       first += static_cast<int>(gridDim.x * bond_threads)) {
    const ThreadRow row(step, pass, first + static_cast<int>(threadIdx.x));
    BondKernel<Evaluator, ThreadRow>(pass, evaluator, row).template run<role>(virial);
  }
  if (role == BondRole::as_site && pass.wants_virial)
    grid_sum<bond_threads>(*space, virial,
                           [&](int k, double sum) { pass.totals->virial[k] += sum; });
}

} // namespace

void launch_bonds(const Gpu &gpu, const Step &step, const BondWork &work, GridSumSpace *space)
{
  int blocks = ceil_div(work.pass.row_count, bond_threads);
  if (work.pass.wants_virial) blocks = lesser(blocks, GridSumSpace::max_blocks);
  with_bond_kernel(work, [&](const auto &evaluator, auto role) {
    gpu.launch("bonds", pass_rows<decltype(role)::value, std::decay_t<decltype(evaluator)>>,
               {blocks, bond_threads}, step, work.pass, evaluator, space);
  });
}

} // namespace gpucoord
