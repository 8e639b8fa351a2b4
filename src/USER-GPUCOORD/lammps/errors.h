// Turns the package's failures into LAMMPS errors.
#pragma once

#include "core/arguments.h"
#include "core/communicator.h"

#include "comm.h"
#include "error.h"
#include "lammps.h"

#include <set>
#include <string>

namespace gpucoord {

// `who` is such as "Fix gpucoord b".
[[noreturn]] inline void raise(LAMMPS_NS::LAMMPS *lmp, const std::string &who,
                               const Failure &failure)
{
  lmp->error->all(failure.file(), failure.line(), who + ": " + failure.what());
}

// `work` must fail on all ranks or on none: see Communicator::guard.
template <class Work>
auto or_lammps_error(LAMMPS_NS::LAMMPS *lmp, const std::string &who, Work &&work)
    -> decltype(work())
{
  try {
    return work();
  } catch (const Failure &failure) {
    raise(lmp, who, failure);
  }
}

// For work that may fail on some ranks only.
template <class Work>
auto collectively(LAMMPS_NS::LAMMPS *lmp, const std::string &who, Communicator &ranks, Work &&work)
    -> decltype(work())
{
  return or_lammps_error(lmp, who, [&] { return ranks.guard(work); });
}

inline void warn(LAMMPS_NS::LAMMPS *lmp, const std::string &who, const std::string &text,
                 const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
  if (lmp->comm->me == 0) lmp->error->warning(file, line, who + ": " + text);
}

// For checks that are repeated on each step, run or frame.
class WarnOnce {
public:
  WarnOnce(LAMMPS_NS::LAMMPS *lmp, std::string who) : lmp_(lmp), who_(std::move(who)) {}

  void operator()(const std::string &text, const char *file = __builtin_FILE(),
                  int line = __builtin_LINE())
  {
    if (said_.insert(text).second) warn(lmp_, who_, text, file, line);
  }

private:
  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  std::set<std::string> said_;
};

// The words of a compute or fix command after the style's name.
inline Arguments style_arguments(int narg, char **arg) { return Arguments({arg + 3, arg + narg}); }

} // namespace gpucoord
