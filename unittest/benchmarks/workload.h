// Times an engine on random points that have the density and the motion of water's oxygens.
#pragma once

#include "graph/engine.h"

#include <algorithm>
#include <chrono>

namespace gpucoord::benchmark {

constexpr double oxygen_density = 0.0334;

// Group bits: 1 for all, 2 for the first `minority` atoms in a random order, and 4 for the rest.
struct Workload {
  int atoms = 0;
  int minority = 0;
  double vacuum = 1; // The box is this many times as long in z as the liquid.
  int steps = 0;
  std::vector<Colvar> colvars;
};

struct Points {
  Box box;
  std::vector<Vec3d> position;
  std::vector<int> mask;
};

// Sorted by bin, as LAMMPS keeps them.
Points make_points(const Workload &workload);

// An evaluation gives the values and, for a linear variable on tiles, the gradient.
struct Timing {
  double evaluation_us; // The median over steps that renew no list.
  double pruning_us;    // What a pruning adds to a step,
  double build_us;      // and what a sort, a search and a pruning add.
  double step_us;       // The mean evaluation, over all steps.
  double forces_us;     // The mean of what follows it, up to the forces on the atoms.
  double steps_per_pruning;
  double steps_per_build;
  double bytes_per_atom;
  long outruns;
  const char *path;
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

// In engine.cpp. Returns the exit status.
int run_workloads();

// In gpu.cu. Both wait for the GPU.
void move_on_gpu(const Move &move);
void wait_for_gpu();

// In per_atom_list.cu: the kernel alone of the quickest full per-atom list, at a skin of 2.
double per_atom_list_us(const Workload &workload);

} // namespace gpucoord::benchmark
