// Sums over tiles.
//
// Only a quarter of a tile's 64 pairs are in range, so lanes are not mapped onto tiles. Each half
// of a warp takes four rows of the cluster. The columns that have a pair with those rows are queued
// in shared memory, and dealt out one to a lane. A lane meets its column with all four rows, which
// stay in registers. Each pair is visited from both ends, which needs no atomics.
#include "cuda/grid_sum.cuh"
#include "cuda/stages.cuh"

#include <cuda/std/bit>

#ifndef TUNE_BLOCKS
#define TUNE_BLOCKS 5
#endif
#ifndef TUNE_FBLOCKS
#define TUNE_FBLOCKS 7
#endif

namespace gpucoord {
namespace {

constexpr int warps_per_block = 4;
constexpr int threads_per_block = warps_per_block * warp_size;
constexpr int team_rows = cluster_size / 2;
constexpr int team_lanes = warp_size / 2;

// Tiles that are queued at once. The two teams' queues even out over a whole cluster, and this
// holds one for most cutoffs.
constexpr int batch_tiles = 128;

struct WarpMemory {
  TileColumn column[batch_tiles];
  // The tile within the batch (7 bits), its column (3), and the team's rows in that column (4).
  std::uint16_t queue[2][batch_tiles * cluster_size];
};

// How sites are read and subtracted in each precision.
template <class Real> struct Precision;

template <> struct Precision<double> {
  using Stored = Site;
  using Position = Vec3d;

  static __device__ const Stored *sites(const Sites &all) { return all.site; }
  static __device__ Position convert(const Vec3d &shift, double /*grid_step*/) { return shift; }
  static __device__ Vec3d separation(const Position &a, const Position &b) { return a - b; }
};

template <> struct Precision<float> {
  using Stored = GridSite;
  using Position = Vec3<std::uint32_t>;

  static __device__ const Stored *sites(const Sites &all) { return all.grid_site; }
  static __device__ Position convert(const Vec3d &shift, double grid_step) { return to_grid(shift, 1 / grid_step); }
  static __device__ Vec3f separation(const Position &a, const Position &b) { return as<float>(as<int>(a - b)); }
};

// Through the read-only path, 16 bytes at a time.
template <class Stored> __device__ Stored load(const Stored *site)
{
  int4 parts[sizeof(Stored) / sizeof(int4)];
#pragma unroll
  for (unsigned k = 0; k < sizeof(Stored) / sizeof(int4); ++k) parts[k] = __ldg(reinterpret_cast<const int4 *>(site) + k);
  Stored value;
  memcpy(&value, parts, sizeof value);
  return value;
}

// Bit 4 c + 3 is set if the nibble c has any.
__device__ unsigned filled_nibbles(unsigned nibbles)
{
  return (((nibbles & 0x77777777U) + 0x77777777U) | nibbles) & 0x88888888U;
}

// Returns the lengths of the two queues, in 16 bits each.
__device__ unsigned fill_queues(const Tiles &tiles, std::int64_t first, int count, WarpMemory &memory)
{
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  unsigned lengths = 0;
  for (int start = 0; start < count; start += warp_size) {
    const int tile = start + lane;
    TileMask mask = 0;
    if (tile < count) {
      mask = __ldcs(tiles.mask + first + tile);
      memory.column[tile].bits = __ldcs(&tiles.column[first + tile].bits);
    }
    // Nibbles alternate between the teams.
    const unsigned half[2] = {static_cast<unsigned>(mask), static_cast<unsigned>(mask >> 32U)};
    const unsigned filled = filled_nibbles(half[0]) >> 1U | filled_nibbles(half[1]);
    const unsigned own = cuda::std::popcount(filled & 0x0F0F0F0FU) | cuda::std::popcount(filled & 0xF0F0F0F0U) << 16U;
    unsigned through = own;
#pragma unroll
    for (int step = 1; step < warp_size; step *= 2) {
      const unsigned earlier = __shfl_up_sync(all_lanes, through, step);
      if (lane >= step) through += earlier;
    }
    const unsigned before = lengths + through - own;
    std::uint16_t *next[2] = {memory.queue[0] + (before & 0xFFFFU), memory.queue[1] + (before >> 16U)};
#pragma unroll
    for (int nibble = 0; nibble < 2 * cluster_size; ++nibble) {
      const unsigned rows = half[nibble / 8] >> nibble % 8 * 4 & 0xFU;
      if (rows != 0) *next[nibble % 2]++ = static_cast<std::uint16_t>((tile * cluster_size + nibble / 2) * 16 + rows);
    }
    lengths += __shfl_sync(all_lanes, through, warp_size - 1);
  }
  __syncwarp();
  return lengths;
}

// Adds each row's sums over the team. Lanes swap halves of their rows, so this takes fewer
// shuffles than a sum for each. Lane l ends with the total of row l / 4.
template <class Real> __device__ Real sum_rows(const Real (&of_row)[team_rows])
{
  const bool upper = (threadIdx.x & 8U) != 0;
  const bool odd = (threadIdx.x & 4U) != 0;
  const auto swap_add = [](bool second, Real a, Real b, int step) {
    return (second ? b : a) + __shfl_xor_sync(all_lanes, second ? a : b, step);
  };
  Real sum = swap_add(odd, swap_add(upper, of_row[0], of_row[2], 8), swap_add(upper, of_row[1], of_row[3], 8), 4);
  sum += __shfl_xor_sync(all_lanes, sum, 2);
  return sum + __shfl_xor_sync(all_lanes, sum, 1);
}

template <Pass pass, class Form> struct TeamSums {
  using Real = typename Form::Real;
  using Stored = typename Precision<Real>::Stored;

  Stored row[team_rows];
  Real output[output_width(pass)][team_rows]{};
  Real value = 0;
  Real virial[virial_size]{};

  __device__ void meet(const Form &form, const Stored &column, unsigned listed_rows)
  {
#pragma unroll
    for (int r = 0; r < team_rows; ++r) {
      PairTerm<Real> term = pair_term(form, Precision<Real>::separation(row[r].position, column.position),
                                      (listed_rows & 1U << r) != 0);
      if constexpr (pass == Pass::counts) {
        output[0][r] += term.value;
      } else {
        value += term.value;
        if constexpr (has_weights(pass)) term.slope *= row[r].weight + column.weight;
        const Vec3<Real> g = term.gradient();
        for (int axis = 0; axis < 3; ++axis) output[axis][r] += g[axis];
        if constexpr (pass == Pass::virial) term.add_virial_to(virial);
      }
    }
  }
};

template <Pass pass, class Form> constexpr int resident_blocks()
{
  if (sizeof(typename Form::Real) == sizeof(float)) return pass == Pass::virial ? 6 : TUNE_FBLOCKS;
  return has_weights(pass) || std::is_same_v<Form, GeneralForm<double>> ? 4 : TUNE_BLOCKS;
}

template <Pass pass, class Form>
__global__ void __launch_bounds__(threads_per_block, resident_blocks<pass, Form>())
    sum_tiles(const __grid_constant__ TileSweep sweep, const __grid_constant__ Form form, const GridSumSpace space)
{
  using Real = typename Form::Real;
  using Read = Precision<Real>;
  __shared__ WarpMemory of_warp[warps_per_block];
  __shared__ typename Read::Position shift[image_count];
  if (threadIdx.x < image_count)
    shift[threadIdx.x] = Read::convert(image_shift(sweep.lattice, static_cast<int>(threadIdx.x)), sweep.grid_step);
  __syncthreads();

  WarpMemory &memory = of_warp[threadIdx.x / warp_size];
  const auto team = static_cast<int>(threadIdx.x % warp_size / team_lanes);
  const auto team_lane = static_cast<int>(threadIdx.x % team_lanes);
  const int clusters = ceil_div(sweep.rows.count, cluster_size);
  Tally<pass == Pass::virial ? Totals::size : 1> totals{};

  for (auto cluster = static_cast<int>(blockIdx.x * warps_per_block + threadIdx.x / warp_size);
       cluster < clusters; cluster += static_cast<int>(gridDim.x) * warps_per_block) {
    const TileRange range = sweep.tiles.range[cluster];
    const int first_row = cluster * cluster_size + team * team_rows;
    TeamSums<pass, Form> sums;
#pragma unroll
    for (int r = 0; r < team_rows; ++r)
      sums.row[r] = load(Read::sites(sweep.rows) + lesser(first_row + r, sweep.rows.count - 1));

    for (int done = 0; done < range.count; done += batch_tiles) {
      const unsigned lengths = fill_queues(sweep.tiles, range.first + done, lesser(batch_tiles, range.count - done), memory);
      const auto length = static_cast<int>(team == 0 ? lengths & 0xFFFFU : lengths >> 16U);
      for (int k = team_lane; k < length; k += team_lanes) {
        const unsigned entry = memory.queue[team][k];
        const TileColumn tile = memory.column[entry / 16 / cluster_size];
        auto column = load(Read::sites(sweep.columns) + tile.first_site() + entry / 16 % cluster_size);
        if (tile.image() != 0) column.position += shift[tile.image()];
        sums.meet(form, column, entry);
      }
      __syncwarp();
    }

    // Float sums span one cluster at most.
    const int row = first_row + team_lane / 4;
    const int component = team_lane % 4;
    double result = 0;
#pragma unroll
    for (int c = 0; c < output_width(pass); ++c) {
      const Real sum = sum_rows(sums.output[c]);
      if (component == c) result = sum;
    }
    totals[0] += pass == Pass::counts ? result : sums.value;
    if constexpr (pass == Pass::virial)
      for (int k = 0; k < virial_size; ++k) totals[1 + k] += sums.virial[k];
    if (sweep.output != nullptr && row < sweep.rows.count && component < output_width(pass))
      sweep.output[std::int64_t{row} * output_width(pass) + component] =
          result * (pass == Pass::counts ? form.scales.value : form.scales.gradient[component]);
  }
  grid_sum<threads_per_block>(space, totals, [&](int k, double total) {
    space.result[k] = total * (k == 0 ? form.scales.value : form.scales.virial[k - 1]);
  });
}

template <class Real> void launch_in(CudaContext &context, const TileSweep &sweep, double unit)
{
  with_form<Real>(sweep.function, unit, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto constant) {
      using Form = std::decay_t<decltype(form)>;
      constexpr Pass pass = decltype(constant)::value;
      const int wanted = ceil_div(greater(sweep.rows.count, 1), cluster_size * warps_per_block);
      const int resident = context.multiprocessors() * resident_blocks<pass, Form>();
      context.launch("sweep tiles", sum_tiles<pass, Form>, lesser(wanted, lesser(resident, GridSumSpace::max_blocks)),
                     threads_per_block, sweep, form, context.sum_space());
    });
  });
}

} // namespace

void launch_sweep(CudaContext &context, const TileSweep &sweep)
{
  if (sweep.grid_step > 0)
    launch_in<float>(context, sweep, sweep.grid_step);
  else
    launch_in<double>(context, sweep, 1);
}

} // namespace gpucoord
