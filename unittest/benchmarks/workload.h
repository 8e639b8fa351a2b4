// Times an engine on random points that have the density and the motion of water's oxygens.
#pragma once

#include "core/variable.h"
#include "engine/buffer.h"

#include <algorithm>
#include <chrono>
#include <numeric>

namespace gpucoord::benchmark {

constexpr double oxygen_density = 0.0334;

// Group bits: 1 for all, 2 for the first `minority` atoms in a random order, and 4 for the rest.
struct Workload {
  int atoms = 0;
  int minority = 0;
  double vacuum = 1; // The box is this many times as long in z as the liquid.
  int steps = 0;
  CoordinationSettings settings;
};

struct Points {
  Box box;
  std::vector<Vec3d> position;
  std::vector<int> mask;
};

// Sorted by bin, as LAMMPS keeps them.
Points make_points(const Workload &workload);

struct Timing {
  double evaluation_us; // The median over steps without a build.
  double build_us;      // What a build adds to a step.
  double step_us;       // The mean over all steps.
  double steps_per_build;
  double bytes_per_atom;
  Report report;
};

inline double median(std::vector<double> values)
{
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// A Langevin step of 2 fs. The speed is an oxygen's at 300 K, and the memory of 25 steps gives
// SPC/E's mean square displacement after 100 fs, about 0.25 square angstroms.
struct Move {
  int count;
  int step;
  Vec3d *position;
  Vec3d *velocity;

  [[nodiscard]] GPUCOORD_INLINE double normal(int atom, int axis) const
  {
    std::uint64_t bits =
        (std::uint64_t{3} * atom + axis + (std::uint64_t{1} << 40U) * step) * 0x9E3779B97F4A7C15U;
    for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 31U) * 0xD6E8FEB86659FD93U;
    const double radius = (static_cast<double>(bits >> 32U) + 1) / 0x1p32;
    const double angle = static_cast<double>(bits >> 8U & 0xFFFFFFU) / 0x1p24;
    return std::sqrt(-2 * std::log(radius)) * std::cos(6.283185307179586 * angle);
  }

  GPUCOORD_INLINE void operator()(int atom) const
  {
    constexpr double speed = 0.0079;
    const double kept = step == 0 ? 0 : 1 - 1 / 25.0;
    const Vec3d kick{normal(atom, 0), normal(atom, 1), normal(atom, 2)};
    velocity[atom] = velocity[atom] * kept + kick * (speed * std::sqrt(1 - kept * kept));
    position[atom] += velocity[atom];
  }
};

// `finish` waits for the backend. An evaluation is the value and the gradient.
template <class Backend, class Finish>
Timing measure(const Workload &workload, const Engine &engine, Backend &backend, bool on_device,
               const Finish &finish)
{
  const Points points = make_points(workload);
  Buffer<Vec3d, Backend> position(backend);
  Buffer<Vec3d, Backend> velocity(backend);
  Buffer<int, Backend> mask(backend);
  velocity.assign(std::vector<Vec3d>(workload.atoms));
  Frame frame;
  frame.box = points.box;
  frame.atoms.position = {
      {position.assign(points.position), false}, workload.atoms, 3, 1, on_device};
  frame.atoms.mask = mask.assign(points.mask);

  Communicator ranks;
  const std::unique_ptr<Variable> variable = engine.coordination(workload.settings, ranks);
  std::vector<double> times[2];           // Without and with a build.
  const int warm_up = workload.steps / 2; // The margin settles meanwhile.
  for (int step = 0; step < warm_up + workload.steps; ++step) {
    backend.for_each("move", Move{workload.atoms, step, position.data(), velocity.data()});
    finish();
    const long builds = variable->report().builds;
    const auto start = std::chrono::steady_clock::now();
    variable->evaluate(frame, {true, false, false});
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    if (step >= warm_up) times[variable->report().builds > builds ? 1 : 0].push_back(time.count());
  }

  const double evaluation = median(times[0]);
  const double build = times[1].empty() ? 0 : median(times[1]) - evaluation;
  const double total = std::accumulate(times[1].begin(), times[1].end(),
                                       std::accumulate(times[0].begin(), times[0].end(), 0.0));
  const Report report = variable->report();
  return {evaluation,
          build,
          total / workload.steps,
          workload.steps / std::max(static_cast<double>(times[1].size()), 1.0),
          static_cast<double>(report.bytes) / workload.atoms,
          report};
}

// In gpu.cu.
Timing measure_on_gpu(const Workload &workload);

// In per_atom_list.cu: the kernel alone of the quickest full per-atom list, at a skin of 2.
double per_atom_list_us(const Workload &workload);

} // namespace gpucoord::benchmark
