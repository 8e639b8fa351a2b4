#include "core/borrowed_gpu.h"

#include <dlfcn.h>

namespace gpucoord {
namespace {

// Through the driver: the GPU package works with its contexts, and to select the old device again
// would make a context on GPU 0 for every rank that had none.
struct Driver {
  int (*get_context)(void **) = nullptr;
  int (*set_context)(void *) = nullptr;

  Driver()
  {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library == nullptr) return;
    get_context = reinterpret_cast<decltype(get_context)>(dlsym(library, "cuCtxGetCurrent"));
    set_context = reinterpret_cast<decltype(set_context)>(dlsym(library, "cuCtxSetCurrent"));
  }
};

const Driver &driver()
{
  static const Driver loaded;
  return loaded;
}

} // namespace

BorrowedGpu::BorrowedGpu(bool used)
{
  if (used && driver().get_context != nullptr && driver().get_context(&context_) != 0)
    context_ = nullptr;
}

BorrowedGpu::~BorrowedGpu()
{
  if (context_ != nullptr) driver().set_context(context_);
}

} // namespace gpucoord
