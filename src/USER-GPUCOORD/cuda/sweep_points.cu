// Sums over all pairs.
//
// With few columns, a thread takes a row. Otherwise a warp takes a row and a slice of the columns,
// and a second kernel adds the slices. The columns' own output is the same sum with the sides
// swapped, except that a single column simply gets the reaction of all rows.
#include "cuda/grid_sum.cuh"
#include "cuda/stages.cuh"

namespace gpucoord {
namespace {

constexpr int threads_per_block = 256;
constexpr int blocks_per_multiprocessor = 4;

struct LaunchShape {
  int team_lanes; // 1 or a warp.
  int slices;
};

// The totals, with the rows' summed gradient in between.
template <Pass pass> using PointTotals = Tally<pass == Pass::virial ? 4 + virial_size : 4>;

template <Pass pass, class Form>
__device__ void sum_row(const PointsSweep &sweep, const Form &form, int row, int first, int step,
                        double (&sum)[4], double (&virial)[virial_size])
{
  const Site own = sweep.rows.site[row];
  const Label label = sweep.rows.label[row];
  for (int c = first; c < sweep.columns.count; c += step) {
    const Site column = sweep.column(c);
    const Vec3d d = sweep.nearest(own.position - column.position);
    if (norm2(form.measure(d)) >= form.cutoff2) continue;
    PairTerm<double> term = pair_term(form, d, label != sweep.columns.label[c]);
    sum[0] += term.value;
    if constexpr (has_weights(pass)) term.slope *= own.weight + column.weight;
    if constexpr (pass != Pass::counts)
      for (int axis = 0; axis < 3; ++axis) sum[1 + axis] += term.gradient()[axis];
    if constexpr (pass == Pass::virial) term.add_virial_to(virial);
  }
}

// Writes each slice's rows after the last one's.
template <Pass pass, class Form>
__global__ void __launch_bounds__(threads_per_block)
    sum_points(const __grid_constant__ PointsSweep sweep, const __grid_constant__ Form form,
               const LaunchShape shape, const GridSumSpace space)
{
  const Scales &scales = form.scales;
  const auto thread = static_cast<int>(blockIdx.x * threads_per_block + threadIdx.x);
  const int lane = thread % shape.team_lanes;
  const int teams = static_cast<int>(gridDim.x) * threads_per_block / shape.team_lanes;
  PointTotals<pass> totals{};
  double virial[virial_size]{};
  for (int task = thread / shape.team_lanes; task < sweep.rows.count * shape.slices;
       task += teams) {
    double sum[4]{};
    sum_row<pass>(sweep, form, task % sweep.rows.count,
                  task / sweep.rows.count * shape.team_lanes + lane,
                  shape.slices * shape.team_lanes, sum, virial);
    for (int k = 0; k < 4; ++k) totals[k] += sum[k];
    if (sweep.row_output == nullptr) continue;
#pragma unroll
    for (int c = 0; c < output_width(pass); ++c) {
      double entry = pass == Pass::counts ? sum[0] * scales.value : sum[1 + c] * scales.gradient[c];
      if (shape.team_lanes > 1) entry = warp_sum(entry);
      if (lane == 0) sweep.row_output[std::int64_t{task} * output_width(pass) + c] = entry;
    }
  }
  if constexpr (pass == Pass::virial)
    for (int k = 0; k < virial_size; ++k) totals[4 + k] = virial[k];

  grid_sum<threads_per_block>(space, totals, [&](int k, double total) {
    if (k == 0) space.result[0] = total * scales.value;
    if (k >= 4) space.result[k - 3] = total * scales.virial[k - 4];
    if (sweep.column_output == nullptr) return;
    if (pass == Pass::counts && k == 0) sweep.column_output[0] = total * scales.value;
    if (pass != Pass::counts && k >= 1 && k < 4)
      sweep.column_output[k - 1] = -total * scales.gradient[k - 1];
  });
}

// A warp for each number of the output.
__global__ void add_slices(const double *of_slice, int slices, int size, double *output)
{
  const auto k = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / warp_size);
  if (k >= size) return;
  double sum = 0;
  for (auto slice = static_cast<int>(threadIdx.x % warp_size); slice < slices; slice += warp_size)
    sum += of_slice[slice * size + k];
  sum = warp_sum(sum);
  if (threadIdx.x % warp_size == 0) output[k] = sum;
}

void launch_rows(CudaContext &context, DeviceBuffer<char> &scratch, PointsSweep sweep)
{
  const int most_blocks =
      lesser(context.multiprocessors() * blocks_per_multiprocessor, GridSumSpace::max_blocks);
  const int rows = greater(sweep.rows.count, 1);
  LaunchShape shape{1, 1};
  if (sweep.columns.count >= warp_size && rows < most_blocks * threads_per_block) {
    // Enough slices to fill the GPU, while each lane still has a few columns.
    const int warps = most_blocks * threads_per_block / warp_size;
    shape = {warp_size, greater(lesser(warps / rows, sweep.columns.count / (4 * warp_size)), 1)};
  }
  double *output = sweep.row_output;
  const bool sliced = shape.slices > 1 && output != nullptr && sweep.rows.count > 0;
  const int size = sliced ? rows * output_width(sweep.pass) : 0;
  if (sliced)
    sweep.row_output =
        reinterpret_cast<double *>(scratch.reserve(sizeof(double) * size * shape.slices));

  const int blocks =
      lesser(ceil_div(rows * shape.slices, threads_per_block / shape.team_lanes), most_blocks);
  with_form<double>(sweep.function, 1, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto pass) {
      context.launch("sweep points",
                     sum_points<decltype(pass)::value, std::decay_t<decltype(form)>>, blocks,
                     threads_per_block, sweep, form, shape, context.next_sum_space());
    });
  });
  if (sliced)
    context.launch("add slices", add_slices, ceil_div(size * warp_size, threads_per_block),
                   threads_per_block, sweep.row_output, shape.slices, size, output);
}

} // namespace

void launch_sweep(CudaContext &context, DeviceBuffer<char> &scratch, const PointsSweep &sweep)
{
  PointsSweep rows = sweep;
  if (sweep.columns.count != 1) {
    rows.column_output = nullptr;
    if (sweep.column_output != nullptr) {
      const Pass pass = sweep.pass == Pass::virial ? Pass::weighted : sweep.pass;
      launch_rows(context, scratch,
                  {pass, sweep.function, sweep.nearest, sweep.columns, sweep.rows,
                   sweep.column_output, nullptr});
    }
  }
  launch_rows(context, scratch, rows);
}

} // namespace gpucoord
