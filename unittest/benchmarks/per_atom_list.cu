// The baseline: a full neighbour list for each atom, with ghosts, as LAMMPS's GPU styles have it.
// It takes the 6/12 rational function within one group. The list is built on the host, untimed.
#include "benchmarks/workload.h"
#include "device/cuda/launch.cuh"
#include "graph/backends.h"
#include "ops/coordination.h"

#include <unordered_map>

namespace gpucoord::benchmark {
namespace {

constexpr double skin = 2;

template <class T> struct alignas(4 * sizeof(T)) Padded {
  Vec3<T> position;
};

struct NeighbourList {
  std::vector<Vec3d> sites; // Owned atoms, then ghosts.
  std::vector<int> count;
  std::vector<int> neighbour; // Neighbour k of atom i is at k * atoms + i, so that loads coalesce.
};

NeighbourList build_list(const Points &points, double radius)
{
  const Lattice lattice = Lattice::of(points.box);
  const double size = points.box.edge[0].x;
  const auto cell = [&](const Vec3d &p, double width) {
    return as<std::uint32_t>((p + Vec3d{1, 1, 1} * (2 * radius)) * (1 / width));
  };
  NeighbourList list;
  for (int image = 0; image < image_count; ++image) {
    std::vector<std::pair<std::uint64_t, Vec3d>> keyed;
    for (const Vec3d &own : points.position) {
      const Vec3d p = own + image_shift(lattice, image);
      if (std::min({p.x, p.y, p.z}) > -radius && std::max({p.x, p.y, p.z}) < size + radius)
        keyed.emplace_back(hilbert_index(cell(p, 1), 10), p);
    }
    std::sort(keyed.begin(), keyed.end(),
              [](const auto &a, const auto &b) { return a.first < b.first; });
    for (const auto &entry : keyed) list.sites.push_back(entry.second);
  }

  const auto key = [](const Vec3<std::uint32_t> &c) { return (c.x * 1024 + c.y) * 1024 + c.z; };
  std::unordered_map<std::uint32_t, std::vector<int>> in_cell;
  for (int j = 0; j < static_cast<int>(list.sites.size()); ++j)
    in_cell[key(cell(list.sites[j], radius))].push_back(j);
  const auto atoms = static_cast<int>(points.position.size());
  std::vector<std::vector<int>> near(atoms);
#pragma omp parallel for schedule(dynamic, 256)
  for (int i = 0; i < atoms; ++i) {
    for (std::uint32_t k = 0; k < 27; ++k) {
      const auto found = in_cell.find(key(
          cell(list.sites[i], radius) + Vec3<std::uint32_t>{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1}));
      if (found == in_cell.end()) continue;
      for (const int j : found->second)
        if (j != i && norm2(list.sites[i] - list.sites[j]) < radius * radius) near[i].push_back(j);
    }
    std::sort(near[i].begin(), near[i].end());
  }
  for (const std::vector<int> &js : near) list.count.push_back(static_cast<int>(js.size()));
  list.neighbour.resize(
      static_cast<std::size_t>(*std::max_element(list.count.begin(), list.count.end())) * atoms);
#pragma omp parallel for
  for (int i = 0; i < atoms; ++i)
    for (std::size_t k = 0; k < near[i].size(); ++k) list.neighbour[k * atoms + i] = near[i][k];
  return list;
}

template <class T, int team>
__global__ void sum_neighbours(int atoms, const Padded<T> *__restrict__ site,
                               const int *__restrict__ count, const int *__restrict__ neighbour,
                               EvenRationalForm<T, 3> form, double *output)
{
  const auto thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int atom = lesser(thread / team, atoms - 1);
  const Padded<T> own = site[atom];
  T sum[4] = {};
#pragma unroll 4
  for (int k = thread % team, end = count[atom]; k < end; k += team) {
    const Padded<T> other = site[neighbour[std::int64_t{k} * atoms + atom]];
    const PairTerm<T> term = pair_term(form, own.position - other.position, true);
    for (int axis = 0; axis < 3; ++axis) sum[axis] += term.gradient()[axis];
    sum[3] += term.value;
  }
  for (int c = 0; c < 4; ++c) {
    for (int step = 1; step < team; step *= 2) sum[c] += __shfl_xor_sync(0xFFFFFFFFU, sum[c], step);
    if (thread % team == 0) output[std::int64_t{c} * atoms + atom] = sum[c];
  }
}

template <class T> double time_kernels(const NeighbourList &list, const Switch &function)
{
  const std::unique_ptr<Backend> backend = make_cuda_backend(0);
  std::vector<Padded<T>> padded;
  padded.reserve(list.sites.size());
  for (const Vec3d &p : list.sites) padded.push_back({as<T>(p)});
  Buffer<Padded<T>> site(*backend);
  Buffer<int> count(*backend);
  Buffer<int> neighbour(*backend);
  Buffer<double> output(*backend);
  site.assign(padded);
  count.assign(list.count);
  neighbour.assign(list.neighbour);
  output.reserve(4 * list.count.size());

  const auto atoms = static_cast<int>(list.count.size());
  const auto time = [&](auto kernel, int team) {
    constexpr int repeats = 20;
    std::vector<double> times;
    for (int batch = 0; batch < 5; ++batch) {
      const auto start = std::chrono::steady_clock::now();
      for (int k = 0; k < repeats; ++k)
        Gpu{}.launch("per-atom list", kernel, {ceil_div(atoms * team, 128), 128}, atoms,
                     site.data(), count.data(), neighbour.data(),
                     EvenRationalForm<T, 3>(function, 1), output.data());
      wait_for_gpu();
      times.push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
              .count() /
          repeats);
    }
    return median(times);
  };
  return std::min(time(sum_neighbours<T, 1>, 1), time(sum_neighbours<T, 4>, 4));
}

} // namespace

double per_atom_list_us(const Workload &workload)
{
  const Graph &graph = workload.colvars.front().graph;
  const Switch &function = graph.as<Coordination>(graph.last())->function;
  const NeighbourList list = build_list(make_points(workload), function.reach() + skin);
  return workload.colvars.front().mixed ? time_kernels<float>(list, function)
                                        : time_kernels<double>(list, function);
}

} // namespace gpucoord::benchmark
