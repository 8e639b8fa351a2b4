// Stands in for lammps/internals.cpp, whose headers LAMMPS doesn't install. Those of another
// release would compile, but their classes may have another layout.
#include "lammps/internals.h"

#include "core/failure.h"

#include "force.h"
#include "lammps.h"
#include "library.h"
#include "pair.h"
#include "update.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace LAMMPS_NS {

// These two need no layout: they aren't virtual, and a Respa starts with its Integrate.
class Respa {
public:
  void copy_flevel_f(int level);
  void copy_f_flevel(int level);
};

} // namespace LAMMPS_NS

namespace gpucoord::internals {

using namespace LAMMPS_NS;

namespace {

struct PairProbe final : Pair {
  using Pair::Pair;
  void compute(int /*energy*/, int /*virial*/) override {}
  void settings(int /*count*/, char ** /*words*/) override {}
  void coeff(int /*count*/, char ** /*words*/) override {}
};

// It moved between two updates of 22Jul2025, so LAMMPS is made to set it in a style of our own.
std::size_t offset_of_tail_flag(LAMMPS *lmp)
{
  alignas(PairProbe) std::array<char, 2 * sizeof(PairProbe)> room{};
  auto *probe = new (room.data()) PairProbe(lmp);
  const auto before = room;
  std::string keyword = "tail";
  std::string yes = "yes";
  char *words[] = {keyword.data(), yes.data()};
  probe->Pair::modify_params(2, words);
  const std::size_t changed =
      std::mismatch(room.begin(), room.end(), before.begin()).first - room.begin();
  probe->~PairProbe();
  return changed - changed % sizeof(int);
}

} // namespace

Bins bins(const LAMMPS * /*lmp*/) { return {}; }

std::optional<Vec3d> fixed_point(Fix & /*fix*/) { return {}; }

bool is_isotropic_barostat(const Fix & /*fix*/) { return false; }

std::optional<double> first_target_of_rigid(const Fix &fix)
{
  throw Failure(std::string("this plugin can't read the temperature of fix ") + fix.style +
                ": build it with LAMMPS_TREE set to the sources of this release of LAMMPS");
}

// The two numbers follow the flag.
std::optional<PairTail> pair_tail(const LAMMPS *lmp)
{
  const auto *pair = reinterpret_cast<const char *>(lmp->force->pair);
  if (pair == nullptr) return {};
  static const std::size_t offset = offset_of_tail_flag(const_cast<LAMMPS *>(lmp));
  int flag = 0;
  PairTail tail{};
  std::memcpy(&flag, pair + offset, sizeof flag);
  std::memcpy(&tail, pair + offset - offset % sizeof(double) + sizeof(double), sizeof tail);
  return flag != 0 ? std::optional(tail) : std::nullopt;
}

int respa_levels(const LAMMPS *lmp)
{
  const void *levels = lammps_extract_global(const_cast<LAMMPS *>(lmp), "respa_levels");
  return levels != nullptr ? *static_cast<const int *>(levels) : 0;
}

void load_respa_forces(LAMMPS *lmp, int level)
{
  if (respa_levels(lmp) > 0)
    reinterpret_cast<Respa *>(lmp->update->integrate)->copy_flevel_f(level);
}

void store_respa_forces(LAMMPS *lmp, int level)
{
  if (respa_levels(lmp) > 0)
    reinterpret_cast<Respa *>(lmp->update->integrate)->copy_f_flevel(level);
}

} // namespace gpucoord::internals
