// Reads one workload a line from standard input, and prints its timing as a line of JSON:
//
//   ENGINE ATOMS MINORITY VACUUM STEPS GROUP1 [STYLE] KEYWORDS... [+ GROUP1 ...]
//
// ENGINE is gpu, kokkos (on CUDA), list (the GPU baseline), cpu, or one of the host's instruction
// sets. With /bins after it, the atoms are binned as by LAMMPS.
// The groups are all, few (the minority) and rest. The keywords are those of compute
// gpucoord, or of gpucoord/STYLE. The variables of a line share one engine, and c_0 is the first of
// them.
#include "benchmarks/workload.h"
#include "graph/backends.h"
#include "input/styles.h"

#include <iostream>
#include <iterator>
#include <numeric>
#include <random>
#include <sstream>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace gpucoord::benchmark {

Points make_points(const Workload &workload)
{
  const double size = std::cbrt(workload.atoms / oxygen_density);
  Points points;
  points.box = {
      {}, {{size, 0, 0}, {0, size, 0}, {0, 0, size * workload.vacuum}}, {true, true, true}};
  std::mt19937_64 random(workload.atoms);
  std::uniform_real_distribution<double> along(0, size);
  struct Point {
    Vec3d position;
    int mask;
    int bin;
  };
  std::vector<Point> all;
  for (int i = 0; i < workload.atoms; ++i) {
    const Vec3d p{along(random), along(random), along(random)};
    const Vec3<int> bin = as<int>(p * (1 / 6.0));
    all.push_back({p, i < workload.minority ? 3 : 5, (bin.z * 1024 + bin.y) * 1024 + bin.x});
  }
  std::sort(all.begin(), all.end(), [](const Point &a, const Point &b) { return a.bin < b.bin; });
  for (const Point &point : all) {
    points.position.push_back(point.position);
    points.mask.push_back(point.mask);
  }
  return points;
}

#ifndef GPUCOORD_TEST_CUDA
void move_on_gpu(const Move & /*move*/) { throw Failure(gpu_problem()); }
void wait_for_gpu() { throw Failure(gpu_problem()); }
double per_atom_list_us(const Workload & /*workload*/) { throw Failure(gpu_problem()); }
#endif

namespace {

double mean(const std::vector<double> &values)
{
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

template <class Work> double microseconds(const Work &work)
{
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// Wraps the atoms and finds their bins, as LAMMPS does at a reneighbouring.
std::vector<int> bins_of(std::vector<Vec3d> &positions, const Box &box, const Vec3<int> &count)
{
  std::vector<int> bins;
  bins.reserve(positions.size());
  for (Vec3d &position : positions) {
    int bin = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const double length = box.edge[axis][axis];
      position -= box.edge[axis] * std::floor(position[axis] / length);
      bin = bin * count[axis] + static_cast<int>(position[axis] / length * count[axis]);
    }
    bins.push_back(bin);
  }
  return bins;
}

Timing measure(const Workload &workload, const std::string &name)
{
  const std::string engine = name.substr(0, name.find("/bins"));
  const bool on_gpu = engine == "gpu" || engine == "kokkos";
  const auto make_backend = [&] {
    if (engine == "kokkos") return make_kokkos_backend();
    return on_gpu ? make_cuda_backend(0) : make_host_backend(engine == "cpu" ? "" : engine);
  };
  const Points points = make_points(workload);
  const int atoms = workload.atoms;
  const std::unique_ptr<Backend> memory = make_backend();
  Buffer<Vec3d> position(*memory), velocity(*memory), force(*memory);
  Buffer<int> mask(*memory), id(*memory), bin(*memory);
  std::vector<Vec3d> moved;
  std::vector<int> ids(atoms);
  std::iota(ids.begin(), ids.end(), 1);
  Frame frame;
  frame.box = points.box;
#ifdef _OPENMP
  frame.threads = omp_get_max_threads();
#endif
  frame.atoms.position = {{position.assign(points.position), false}, atoms, 3, 1, on_gpu};
  frame.atoms.mask = mask.assign(points.mask);
  frame.atoms.id = {id.assign(ids), false};
  // LAMMPS's bins for a pair cutoff of 10 and a skin of 2.
  const Vec3d *edge = points.box.edge;
  frame.bins.count =
      as<int>(Vec3d{edge[0].x, edge[1].y, edge[2].z} * (on_gpu ? 1 / 12.0 : 1 / 6.0));
  const AtomArray forces{{force.assign_zeros(atoms), false}, atoms, 3, 1, on_gpu};
  velocity.assign_zeros(atoms);

  std::vector<std::vector<Weighted>> outputs(workload.colvars.size());
  for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k] = {{static_cast<int>(k), 1}};
  const std::vector<char> wanted(outputs.size(), 1);
  const std::vector<OutputAdjoint> adjoints(outputs.size(), {0, 1e-3, -1, -1});
  Communicator ranks;
  Engine subject(make_backend(), ranks, workload.colvars, outputs);

  std::vector<double> all, backward, by_renewal[3];
  const int warm_up = workload.steps / 2; // The skins settle meanwhile.
  for (int step = 0; step < warm_up + workload.steps; ++step) {
    const Move move{atoms, step, position.data(), velocity.data()};
    if (on_gpu) move_on_gpu(move);
    for (int atom = 0; atom < atoms && !on_gpu; ++atom) move(atom);
    constexpr int steps_per_filling = 10;
    if (engine != name && step % steps_per_filling == 0) {
      if (on_gpu) wait_for_gpu();
      position.read(moved, atoms);
      Bins &bins = frame.bins;
      bins = {bins.count, {},     bins.count, bin.assign(bins_of(moved, points.box, bins.count)),
              atoms,      on_gpu, false,      step};
      position.assign(moved);
      memory->finish();
    }
    frame.bins.fresh = step % steps_per_filling == 0;
    const NeighborCounts before = subject.counts();
    const double evaluation = microseconds([&] {
      subject.forward(frame, wanted, {true, false});
      subject.values();
    });
    const double rest = microseconds([&] {
      subject.backward(adjoints, forces);
      if (on_gpu) wait_for_gpu();
    });
    frame.steady = true;
    if (step < warm_up) continue;
    all.push_back(evaluation);
    backward.push_back(rest);
    const NeighborCounts &after = subject.counts();
    by_renewal[after.sorts > before.sorts ? 2 : after.prunings - before.prunings].push_back(
        evaluation);
  }

  const double evaluation = median(by_renewal[0]);
  const auto added = [&](int k) {
    return by_renewal[k].empty() ? 0 : median(by_renewal[k]) - evaluation;
  };
  const auto every = [&](std::size_t count) {
    return workload.steps / std::max(static_cast<double>(count), 1.0);
  };
  return {evaluation,
          added(1),
          added(2),
          mean(all),
          mean(backward),
          every(by_renewal[1].size() + by_renewal[2].size()),
          every(by_renewal[2].size()),
          static_cast<double>(subject.backend().bytes()) / atoms,
          subject.counts().outruns,
          subject.plan(0).path};
}

Colvar read_colvar(std::istream &in, const std::vector<Colvar> &earlier)
{
  std::vector<std::string> words;
  for (std::string word; in >> word && word != "+";) words.push_back(word);
  if (words.size() < 2) throw Failure("a variable is missing");
  const ColvarStyle *style = style_named("gpucoord/" + words[1]);
  const bool has_style = style != nullptr;
  Colvar colvar = (has_style ? style->parse : parse_coordination)(
      words[0], Arguments({words.begin() + (has_style ? 2 : 1), words.end()}),
      [&](const std::string &id) { return earlier.at(std::stoul(id)).graph; });
  for (SiteList *side : colvar.graph.sides())
    for (SitePart &part : *side)
      if (!part.group.empty())
        part.bit = 1 << Arguments({part.group}).choice("a group", {"all", "few", "rest"});
  return colvar;
}

void run(const std::string &line)
{
  std::istringstream in(line);
  std::string engine;
  Workload workload;
  if (!(in >> engine >> workload.atoms >> workload.minority >> workload.vacuum >> workload.steps))
    throw Failure("can't read the workload '" + line + "'");
  while (in) workload.colvars.push_back(read_colvar(in, workload.colvars));

  Timing timing{};
  timing.path = "";
  if (engine == "list")
    timing.evaluation_us = per_atom_list_us(workload);
  else
    timing = measure(workload, engine);
  std::cout << R"({"workload": ")" << line.substr(0, 100) << R"(", "path": ")" << timing.path
            << '"';
  const std::pair<const char *, double> figures[] = {
      {"evaluation_us", timing.evaluation_us},
      {"pruning_us", timing.pruning_us},
      {"build_us", timing.build_us},
      {"step_us", timing.step_us},
      {"forces_us", timing.forces_us},
      {"steps_per_pruning", timing.steps_per_pruning},
      {"steps_per_build", timing.steps_per_build},
      {"bytes_per_atom", timing.bytes_per_atom},
      {"outruns", static_cast<double>(timing.outruns)}};
  for (const auto &[name, figure] : figures) std::cout << R"(, ")" << name << R"(": )" << figure;
  std::cout << "}\n" << std::flush;
}

} // namespace

int run_workloads()
{
  try {
    for (std::string line; std::getline(std::cin, line);) run(line);
  } catch (const std::exception &problem) {
    std::cerr << "error: " << problem.what() << '\n';
    return 1;
  }
  return 0;
}

} // namespace gpucoord::benchmark
