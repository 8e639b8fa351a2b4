// Reads one workload a line from standard input, and prints its timing as a line of JSON:
//
//   ENGINE ATOMS MINORITY VACUUM STEPS GROUP1 KEYWORDS...
//
// ENGINE is gpu, list (the GPU baseline), cpu, or one of the host's instruction sets. The groups
// are all, few (the minority) and rest. The keywords are those of compute gpucoord.
#include "benchmarks/workload.h"
#include "cuda/engine.h"
#include "host/backend.h"
#include "host/engine.h"

#include <iostream>
#include <iterator>
#include <random>
#include <sstream>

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
Timing measure_on_gpu(const Workload & /*workload*/) { throw Failure(gpu_problem()); }
double per_atom_list_us(const Workload & /*workload*/) { throw Failure(gpu_problem()); }
#endif

namespace {

void run(const std::string &line)
{
  std::istringstream in(line);
  std::string engine;
  std::string group;
  Workload workload;
  if (!(in >> engine >> workload.atoms >> workload.minority >> workload.vacuum >> workload.steps >>
        group))
    throw Failure("can't read the workload '" + line + "'");
  workload.settings =
      parse_coordination(group, Arguments({std::istream_iterator<std::string>(in), {}}));
  for (GroupSettings &side : workload.settings.groups.side)
    if (side.has_members())
      side.bit = 1 << Arguments({side.name}).choice("a group", {"all", "few", "rest"});

  Timing timing{};
  if (engine == "list") {
    timing.evaluation_us = per_atom_list_us(workload);
  } else if (engine == "gpu") {
    timing = measure_on_gpu(workload);
  } else {
    HostBackend backend(&baseline_kernels);
    timing =
        measure(workload, *make_host_engine(engine == "cpu" ? "" : engine), backend, false, [] {});
  }
  std::cout << R"({"workload": ")" << line << R"(", "path": ")" << timing.report.path
            << R"(", "evaluation_us": )" << timing.evaluation_us << R"(, "build_us": )"
            << timing.build_us << R"(, "step_us": )" << timing.step_us << R"(, "steps_per_build": )"
            << timing.steps_per_build << R"(, "bytes_per_atom": )" << timing.bytes_per_atom << "}\n"
            << std::flush;
}

} // namespace
} // namespace gpucoord::benchmark

int main()
{
  try {
    for (std::string line; std::getline(std::cin, line);) gpucoord::benchmark::run(line);
  } catch (const std::exception &problem) {
    std::cerr << "error: " << problem.what() << '\n';
    return 1;
  }
  return 0;
}
