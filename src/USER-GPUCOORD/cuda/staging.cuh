// Copies of host arrays on the device, for a LAMMPS whose atoms aren't there already.
#pragma once

#include "cuda/stages.cuh"

#include <vector>

namespace gpucoord {

class Staging {
public:
  explicit Staging(CudaContext &context);

  Atoms mirror(const Atoms &atoms, Needs needs);
  Bins mirror(const Bins &bins);

  // A zeroed stand-in for a host array, and the addition of what it has gained.
  AtomArray borrow(const AtomArray &target, int columns);
  void give_back(const AtomArray &target, int columns);

private:
  CudaContext &context_;
  DeviceBuffer<char> position_, mask_, id_, molecule_, image_, type_, mass_, bins_;
  DeviceBuffer<double> gained_;
  std::vector<double> gained_on_host_;
};

} // namespace gpucoord
