#pragma once

namespace gpucoord {

// At the end of its scope, the thread has the CUDA context again that it had at the start. Other
// packages of LAMMPS select theirs once, and count on it.
class BorrowedGpu {
public:
  explicit BorrowedGpu(bool used = true);
  BorrowedGpu(const BorrowedGpu &) = delete;
  BorrowedGpu &operator=(const BorrowedGpu &) = delete;
  ~BorrowedGpu();

private:
  void *context_ = nullptr;
};

} // namespace gpucoord
