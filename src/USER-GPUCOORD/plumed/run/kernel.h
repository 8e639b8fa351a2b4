// PLUMED's kernel library, loaded at run time, so that the build needs nothing of PLUMED.
#pragma once

#include <string>

namespace gpucoord {

// The address of a symbol as the kernel sees it, or null. Loads the kernel if need be.
void *plumed_kernel_symbol(const char *name);

// Lets all libraries see the kernel's symbols, since 'plumed mklib' may not link a plugin with it.
void expose_plumed_kernel();

// One PLUMED simulation. Its errors become Failures.
class PlumedInstance {
public:
  PlumedInstance();
  PlumedInstance(const PlumedInstance &) = delete;
  PlumedInstance &operator=(const PlumedInstance &) = delete;
  ~PlumedInstance();

  // PLUMED may keep `data`, and read or write it later.
  void command(const std::string &name, const void *data = nullptr) const;

  template <class T> [[nodiscard]] T query(const std::string &name) const
  {
    T answer{};
    command(name, static_cast<void *>(&answer));
    return answer;
  }

  // For a command that may LOAD. PLUMED 2.9 keeps a pointer into a plugin that has been unloaded,
  // and would follow it after a second LOAD, so there the plugin stays for good.
  void command_that_loads(const std::string &name, const void *data = nullptr) const;

private:
  void *main_;
};

} // namespace gpucoord
