// Sums over tiles.
//
// Only a quarter of a tile's 64 pairs are in range, so lanes are not mapped onto tiles. Each half
// of a warp takes four rows of the cluster. The columns that have a pair with those rows are queued
// in shared memory, and dealt out one to a lane. A lane meets its column with all four rows, which
// stay in registers. Each pair is visited from both ends, which needs no atomics.
#include "device/cuda/grid_sum.cuh"
#include "kernels/cuda/loops.cuh"
#include "kernels/cuda/tile_queue.cuh"
#include "kernels/cuda/tile_sites.cuh"

namespace gpucoord {
namespace {

constexpr int warps_per_block = 4; // One for each scheduler of a multiprocessor.
constexpr int threads_per_block = warps_per_block * warp_size;

// One lane's sums over the columns dealt to it.
template <Pass pass, class Form> struct LaneSums {
  using Real = typename Form::Real;
  using Read = Precision<Real>;
  using Stored = TileSite<Real, has_weights(pass)>;
  static constexpr int values = pass == Pass::counts ? team_rows : 1;

  typename Read::Position row[team_rows];
  Real row_weight[team_rows];
  Real sum[values]{};
  int floors[values]{}; // Still to be subtracted.
  Vec3<Real> gradient[team_rows]{};
  Real virial[virial_size]{};

  [[nodiscard]] __device__ Real value(const Form &form, int r) const
  {
    return sum[r] - Real(floors[r]) * form.floor;
  }

  // Each precision's cheapest way to subtract the floor.
  __device__ void add_value(const Form &form, const PairTerm<Real> &term, int r)
  {
    if constexpr (std::is_same_v<Real, float>) {
      sum[r] += __saturatef(term.uncut - form.floor);
    } else {
      sum[r] += term.uncut;
      asm("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p add.s32 %0, %0, 1; }"
          : "+r"(floors[r])
          : "r"(term.inside ? 1 : 0));
    }
  }

  __device__ void meet(const Form &form, const Stored &column, unsigned entry)
  {
    Vec3<Real> separation[team_rows];
    bool listed[team_rows];
    PairTerm<Real> terms[team_rows];
#pragma unroll
    for (int r = 0; r < team_rows; ++r) {
      separation[r] = Read::separation(row[r], column.position);
      listed[r] = has_bit(entry, r + 1);
    }
    if constexpr (takes_several_pairs<Form>) pair_terms(form, separation, listed, terms);
    const auto column_weight = static_cast<Real>(column.weight);
#pragma unroll
    for (int r = 0; r < team_rows; ++r) {
      PairTerm<Real> &term = terms[r];
      if constexpr (!takes_several_pairs<Form>) term = pair_term(form, separation[r], listed[r]);
      add_value(form, term, r % values);
      if constexpr (has_weights(pass)) term.slope *= row_weight[r] + column_weight;
      if constexpr (pass != Pass::counts) gradient[r] += term.gradient();
      if constexpr (pass == Pass::virial) add_to_virial(term.d, term.gradient(), virial);
    }
  }

  template <bool with_images>
  __device__ void meet_tiles(const TileSweep &sweep, const Form &form, const TileRange &range,
                             const Team &team, const typename Read::Position *shift)
  {
    const std::int64_t first = range.first + team.lane;
    const auto count = static_cast<int>(range.count);
    TileReader reader{sweep.list.tiles.mask + first, sweep.list.tiles.column + first,
                      count - team.lane};
    Tile tile = reader.next();
    for (int left = count; left > 0;) {
      int length = 0;
      do {
        const Tile next = reader.next();
        length = team.enqueue<with_images>(tile, length);
        tile = next;
        left -= team_lanes;
      } while (left > 0 && __all_sync(all_lanes, length <= queue_size - round_size));
      store_shared(team.entry + (length + team.lane) * entry_bytes, 0);
      __syncwarp();
      meet_queue<with_images>(sweep, form, team, length, shift);
      __syncwarp();
    }
  }

  // Each column is fetched a step ahead. After the queue's end come zeros, which fetch site 0 and
  // do no harm.
  template <bool with_images>
  __device__ void meet_queue(const TileSweep &sweep, const Form &form, const Team &team, int length,
                             const typename Read::Position *shift)
  {
    struct Fetched {
      unsigned entry;
      Stored column;
    };
    const auto fetch = [&](unsigned address) {
      const unsigned entry = load_shared(address);
      return Fetched{entry, Stored::load(sweep.columns, entry & entry_site_bits)};
    };
    const unsigned end = team.entry + length * entry_bytes;
    unsigned address = team.entry + team.lane * entry_bytes;
    const std::uint8_t *image = team.image + team.lane;
    if (address >= end) return;
    Fetched now = fetch(address);
#pragma unroll 1
    do {
      address += team_lanes * entry_bytes;
      const Fetched next = fetch(address);
      if constexpr (with_images) now.column.position += shift[*image];
      image += team_lanes;
      meet(form, now.column, now.entry);
      now = next;
    } while (address < end);
  }

  // Lane l of a team gets number l of the team's output. Through shared memory, this takes a third
  // of the instructions that shuffles do.
  __device__ Real add_over_team(const Form &form, const Team &team, WarpMemory &memory) const
  {
    constexpr int width = output_width(pass);
    constexpr int per_load = 16 / sizeof(Real);
    struct alignas(16) Load {
      Real part[per_load];
    };
    const auto line = [&](int number) {
      return reinterpret_cast<Real *>(memory.transposed[number]) + team.number * team_lanes;
    };
#pragma unroll
    for (int k = 0; k < team_rows * width; ++k)
      line(k)[team.lane] =
          pass == Pass::counts ? value(form, k % values) : gradient[k / width][k % width];
    __syncwarp();
    Load total{};
    if (team.lane < team_rows * width) {
      const auto *loads = reinterpret_cast<const Load *>(line(team.lane));
      total = loads[0];
#pragma unroll
      for (int k = 1; k < team_lanes / per_load; ++k) {
        const Load load = loads[k];
        for (int p = 0; p < per_load; ++p) total.part[p] += load.part[p];
      }
      for (int p = 1; p < per_load; ++p) total.part[0] += total.part[p];
    }
    __syncwarp();
    return total.part[0];
  }
};

// Rare, and out of line, so that it costs the sweep no registers.
__device__ __noinline__ void sweep_by_cells(const SiteTables &tables, const TileSweep &sweep,
                                            GridSumSpace &space)
{
  double sums[1 + virial_size]{};
  for (auto row = static_cast<int>(blockIdx.x * threads_per_block + threadIdx.x);
       row < sweep.list.row_count; row += static_cast<int>(gridDim.x * threads_per_block))
    sweep_row_by_cells(tables, sweep, row, sums);
  grid_sum<threads_per_block>(space, sums,
                              [&](int k, double total) { store_sum(tables, sweep, k, total); });
}

// More blocks would take registers from the four rows, and cache from the columns.
template <class Form>
constexpr int resident_blocks = std::is_same_v<typename Form::Real, float> ? 5 : 4;

template <Pass pass, class Form>
__global__ void __launch_bounds__(threads_per_block, resident_blocks<Form>)
    sum_tiles(const __grid_constant__ SiteTables tables, const __grid_constant__ TileSweep sweep,
              const __grid_constant__ Form form, GridSumSpace *space)
{
  using Real = typename Form::Real;
  using Read = Precision<Real>;
  using Stored = TileSite<Real, has_weights(pass)>;
  __shared__ WarpMemory of_warp[warps_per_block];
  __shared__ typename Read::Position shift[image_count];
  if (threadIdx.x < image_count)
    shift[threadIdx.x] = Read::convert(
        image_shift(tables.motion.lattice, static_cast<int>(threadIdx.x)), sweep.grid_step);
  __syncthreads();

  // The shuffle tells the compiler that this is the same in all lanes.
  const auto warp = static_cast<int>(__shfl_sync(all_lanes, threadIdx.x / warp_size, 0));
  WarpMemory &memory = of_warp[warp];
  const auto half = static_cast<int>(threadIdx.x % warp_size / team_lanes);
  const Team team{half, static_cast<int>(threadIdx.x % team_lanes),
                  shared_address(memory.queue.entry[half]), memory.queue.image[half]};
  if (sweep_is_idle(tables, sweep)) return;
  if (tables.is_outrun()) return sweep_by_cells(tables, sweep, *space);
  const int row_count = sweep.list.row_count;
  const int clusters = ceil_div(row_count, cluster_size);
  const int stride = static_cast<int>(gridDim.x) * warps_per_block;
  constexpr int width = output_width(pass);
  double totals[pass == Pass::virial ? 1 + virial_size : 1]{};

  // Tiles come from DRAM, so they are asked for a cluster ahead, and their range two ahead.
  const auto range_of = [&](int cluster) {
    return cluster < clusters ? sweep.list.tiles.range[cluster] : TileRange{};
  };
  int cluster = static_cast<int>(blockIdx.x) * warps_per_block + warp;
  TileRange next = range_of(cluster);
  TileRange after_next = range_of(cluster + stride);
  for (; cluster < clusters; cluster += stride) {
    const TileRange range = next;
    next = after_next;
    after_next = range_of(cluster + 2 * stride);
    prefetch_tiles(sweep.list.tiles, next);
    if (!includes(sweep.portion, range.needs_halo != 0)) continue;
    const int first_row = cluster * cluster_size + team.number * team_rows;
    double result = 0;
    if (range.count > 0) {
      LaneSums<pass, Form> sums;
#pragma unroll
      for (int r = 0; r < team_rows; ++r) {
        const Stored row =
            Stored::load(sweep.rows, lesser(first_row + r, row_count - 1) * sizeof(Site));
        sums.row[r] = row.position;
        sums.row_weight[r] = static_cast<Real>(row.weight);
      }
      if (range.has_images != 0)
        sums.template meet_tiles<true>(sweep, form, range, team, shift);
      else
        sums.template meet_tiles<false>(sweep, form, range, team, shift);

      // Float sums span one cluster at most.
      result = sums.add_over_team(form, team, memory);
      totals[0] += pass == Pass::counts ? result : sums.value(form, 0);
      if constexpr (pass == Pass::virial)
        for (int k = 0; k < virial_size; ++k) totals[1 + k] += sums.virial[k];
    }
    if (sweep.output != nullptr && team.lane < lesser(team_rows, row_count - first_row) * width)
      sweep.output[first_row * width + team.lane] =
          result * (pass == Pass::counts ? form.scales.value : form.scales.gradient[team.lane % 3]);
  }
  grid_sum<threads_per_block>(*space, totals, [&](int k, double total) {
    store_sum(tables, sweep, k, total * (k == 0 ? form.scales.value : form.scales.virial[k - 1]));
  });
}

template <class Real>
void launch_in(const Gpu &gpu, const SiteTables &tables, const TileSweep &sweep, double unit)
{
  with_sweep_form<Real>(sweep.function, unit, [&](const auto &form) {
    with_pass(sweep.pass, [&](auto constant) {
      using Form = std::decay_t<decltype(form)>;
      constexpr Pass pass = decltype(constant)::value;
      const int wanted = ceil_div(greater(sweep.list.row_count, 1), cluster_size * warps_per_block);
      const int resident =
          lesser(gpu.multiprocessors * resident_blocks<Form>, GridSumSpace::max_blocks);
      gpu.launch("sweep tiles", sum_tiles<pass, Form>,
                 {lesser(wanted, resident), threads_per_block}, tables, sweep, form, gpu.sum_space);
    });
  });
}

} // namespace

void launch(const Gpu &gpu, const SiteTables &tables, const TileSweep &sweep)
{
  if (sweep.grid_step > 0)
    launch_in<float>(gpu, tables, sweep, sweep.grid_step);
  else
    launch_in<double>(gpu, tables, sweep, 1);
}

} // namespace gpucoord
