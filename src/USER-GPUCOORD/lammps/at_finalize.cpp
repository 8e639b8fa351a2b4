#include "lammps/at_finalize.h"

#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>

namespace gpucoord {

void AtFinalize::do_work()
{
  if (work_) std::exchange(work_, nullptr)();
}

#ifdef MPI_STUBS

namespace {

struct Waiting {
  std::mutex mutex;
  std::set<AtFinalize *> all;
};

// Never freed, since a LAMMPS may be destroyed after this library's statics.
Waiting &waiting()
{
  static auto *const those = new Waiting;
  return *those;
}

} // namespace

AtFinalize::AtFinalize(std::function<void()> work) : work_(std::move(work))
{
  const std::lock_guard<std::mutex> lock(waiting().mutex);
  waiting().all.insert(this);
}

AtFinalize::~AtFinalize()
{
  do_work();
  const std::lock_guard<std::mutex> lock(waiting().mutex);
  waiting().all.erase(this);
}

void AtFinalize::precede_statics()
{
  std::atexit([] {
    const std::lock_guard<std::mutex> lock(waiting().mutex);
    for (AtFinalize *each : waiting().all) each->do_work();
  });
}

#else

AtFinalize::AtFinalize(std::function<void()> work) : work_(std::move(work))
{
  const auto on_delete = [](MPI_Comm /*comm*/, int /*key*/, void *self, void * /*extra*/) -> int {
    static_cast<AtFinalize *>(self)->do_work();
    return MPI_SUCCESS;
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key_, this);
}

AtFinalize::~AtFinalize()
{
  if (!work_) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
  MPI_Comm_free_keyval(&key_);
}

void AtFinalize::precede_statics() {}

#endif

} // namespace gpucoord
