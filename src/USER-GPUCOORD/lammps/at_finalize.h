#pragma once

#include <functional>
#include <utility>

#include <mpi.h>

namespace gpucoord {

// Does its work once: when it is destroyed, or when MPI is finalised. After 'quit' or an error,
// LAMMPS does only the latter. The work must not throw.
class AtFinalize {
public:
  explicit AtFinalize(std::function<void()> work) : work_(std::move(work))
  {
#ifndef MPI_STUBS
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
#endif
  }
  AtFinalize(const AtFinalize &) = delete;
  AtFinalize &operator=(const AtFinalize &) = delete;

  ~AtFinalize()
  {
    if (!work_) return;
#ifdef MPI_STUBS
    work_();
#else
    MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    MPI_Comm_free_keyval(&key_);
#endif
  }

private:
#ifndef MPI_STUBS
  static int on_delete(MPI_Comm /*comm*/, int /*key*/, void *self, void * /*extra*/)
  {
    std::exchange(static_cast<AtFinalize *>(self)->work_, nullptr)();
    return MPI_SUCCESS;
  }

  int key_ = MPI_KEYVAL_INVALID;
#endif
  std::function<void()> work_;
};

} // namespace gpucoord
