#pragma once

#include <functional>

#include <mpi.h>

namespace gpucoord {

// Does its work once: when it is destroyed, or when MPI is finalised. After 'quit' or an error,
// LAMMPS does only the latter. Without MPI, the exit of the process stands in for it. The work must
// not throw.
class AtFinalize {
public:
  explicit AtFinalize(std::function<void()> work);
  AtFinalize(const AtFinalize &) = delete;
  AtFinalize &operator=(const AtFinalize &) = delete;
  ~AtFinalize();

  // At an exit, the work will be done before the static objects that exist by now are destroyed.
  static void precede_statics();

private:
  void do_work();

  std::function<void()> work_;
#ifndef MPI_STUBS
  int key_ = MPI_KEYVAL_INVALID;
#endif
};

} // namespace gpucoord
