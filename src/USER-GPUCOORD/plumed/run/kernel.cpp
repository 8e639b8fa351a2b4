#include "plumed/run/kernel.h"

#include "core/failure.h"
#include "plumed/run/process_copy.h"

#include <cstdlib>

#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <set>
#include <sstream>

namespace gpucoord {
namespace {

struct ErrorHandler {
  void *context;
  void (*handle)(void *context, int code, const char *what, const void *details);
};

// The start of the table of C functions that every kernel since 2.5 exports.
struct SymbolTable {
  int version;
  void *(*create)();
  void (*throwing_command)(void *, const char *, const void *);
  void (*finalize)(void *);
  void (*command)(void *, const char *, const void *, ErrorHandler);
};

struct Kernel {
  std::string path;
  void *handle = nullptr;
  const SymbolTable *table = nullptr;
};

std::string variable(const char *name)
{
  const char *value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Folders that have a bin and a lib, in the order in which they are tried.
std::vector<std::filesystem::path> installations()
{
  std::vector<std::filesystem::path> roots = {variable("VIRTUAL_ENV"), variable("CONDA_PREFIX")};
  const auto add_root_of = [&](const std::filesystem::path &program) {
    std::error_code absent;
    roots.push_back(std::filesystem::canonical(program, absent).parent_path().parent_path());
  };
  add_root_of("/proc/self/exe");
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) add_root_of(folder + "/plumed");
  return roots;
}

// Empty for one that is linked into the program.
std::string kernel_path()
{
  if (!variable("PLUMED_KERNEL").empty()) return variable("PLUMED_KERNEL");
  if (dlsym(RTLD_DEFAULT, "plumed_symbol_table") != nullptr) return "";
  for (const std::filesystem::path &root : installations())
    for (const char *name : {"lib/libplumedKernel.so", "lib64/libplumedKernel.so"})
      if (std::error_code hidden; !root.empty() && std::filesystem::exists(root / name, hidden))
        return root / name;
  return "libplumedKernel.so"; // Wherever the system looks for libraries.
}

// An executable may hold the live copies of Open MPI's objects, as a LAMMPS without shared
// libraries does. A kernel that preferred its own libraries would find the unused ones, and crash.
[[maybe_unused]] bool needs_our_mpi_objects(const std::string &path)
{
  const void *our_mpi = dlsym(RTLD_DEFAULT, "PMPI_Init");
  Dl_info functions{};
  Dl_info objects{};
  if (dladdr(our_mpi, &functions) == 0 ||
      dladdr(dlsym(RTLD_DEFAULT, "ompi_mpi_double"), &objects) == 0 ||
      functions.dli_fbase == objects.dli_fbase)
    return false;
  // Only a loaded kernel shows which MPI it has, and it can't be unloaded.
  const auto shares_it = [&] {
    void *trial = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    return std::vector<double>(trial != nullptr && dlsym(trial, "PMPI_Init") == our_mpi ? 1 : 0);
  };
  return !in_process_copy(shares_it).empty();
}

Kernel load()
{
  Kernel kernel{kernel_path()};
  int flags = RTLD_NOW | RTLD_LOCAL;
#if defined(RTLD_DEEPBIND) && !defined(__SANITIZE_ADDRESS__)
  // Else a kernel built for another MPI would call ours.
  if (!kernel.path.empty() && !needs_our_mpi_objects(kernel.path)) flags |= RTLD_DEEPBIND;
#endif
  kernel.handle = dlopen(kernel.path.empty() ? nullptr : kernel.path.c_str(), flags);
  const std::string problem = kernel.handle == nullptr ? dlerror() : "";
  // Loading it into a namespace of its own, with dlmopen, would corrupt MPI's thread-local data.
  if (problem.find("libstdc++") != std::string::npos)
    throw Failure(kernel.path +
                  " needs a newer libstdc++ than this LAMMPS has. Build PLUMED with this system's "
                  "compiler, by tools/build-plumed, or export LD_PRELOAD=" +
                  kernel.path.substr(0, kernel.path.rfind('/') + 1) + "libstdc++.so.6");
  if (kernel.handle == nullptr)
    throw Failure("can't load PLUMED (" + problem +
                  "). Put the program 'plumed' on the PATH, or set PLUMED_KERNEL to its "
                  "libplumedKernel.so. To get one: micromamba install -c conda-forge plumed");
  kernel.table = static_cast<const SymbolTable *>(dlsym(kernel.handle, "plumed_symbol_table"));
  if (kernel.table == nullptr || kernel.table->version < 2)
    throw Failure(kernel.path + " is not a kernel of PLUMED 2.9 or later: check PLUMED_KERNEL");
  return kernel;
}

// Never unloaded: its threads and exit handlers may outlive any fix.
const Kernel &kernel()
{
  static const Kernel loaded = load();
  return loaded;
}

} // namespace

void *plumed_kernel_symbol(const char *name) { return dlsym(kernel().handle, name); }

void expose_plumed_kernel()
{
  if (!kernel().path.empty() &&
      dlopen(kernel().path.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL) == nullptr)
    throw Failure(std::string("can't let PLUMED's plugins see its kernel: ") + dlerror());
}

PlumedInstance::PlumedInstance() : main_(kernel().table->create())
{
  constexpr int api_of_version_2_9 = 10;
  if (query<int>("getApiVersion") >= api_of_version_2_9) return;
  kernel().table->finalize(main_);
  throw Failure((kernel().path.empty() ? "the PLUMED in this LAMMPS" : kernel().path) +
                " is older than PLUMED 2.9: set PLUMED_KERNEL to a newer one");
}

PlumedInstance::~PlumedInstance() { kernel().table->finalize(main_); }

void PlumedInstance::command(const std::string &name, const void *data) const
{
  std::string problem;
  const auto note = [](void *context, int /*code*/, const char *what, const void * /*details*/) {
    *static_cast<std::string *>(context) += std::string(" ") + (what != nullptr ? what : "");
  };
  kernel().table->command(main_, name.c_str(), data, {&problem, note});
  if (!problem.empty()) throw Failure("PLUMED says:" + problem);
}

void PlumedInstance::command_that_loads(const std::string &name, const void *data) const
{
  using Names = std::set<std::string>;
  const auto libraries = [] {
    Names names;
    dl_iterate_phdr(
        [](dl_phdr_info *info, std::size_t /*size*/, void *found) {
          static_cast<Names *>(found)->insert(info->dlpi_name);
          return 0;
        },
        &names);
    return names;
  };
  const Names before = libraries();
  command(name, data);
  if (query<int>("checkAction PUT") != 0) return;
  for (const std::string &library : libraries())
    if (before.count(library) == 0)
      dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace gpucoord
