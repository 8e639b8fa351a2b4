#include "plugin/layout.h"

#include "atom.h"
#include "comm.h"
#include "compute.h"
#include "domain.h"
#include "fix.h"
#include "force.h"
#include "lammps.h"
#include "library.h"
#include "modify.h"
#include "update.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <link.h>

namespace gpucoord {

using namespace LAMMPS_NS;

namespace {

// Its one new function comes after all of its base's in the virtual table.
struct FixProbe final : Fix {
  using Fix::Fix;
  int setmask() override { return 0; }
  virtual void after_all() {}
};

struct ComputeProbe final : Compute {
  using Compute::Compute;
  void init() override {}
  virtual void after_all() {}
};

// By the Itanium C++ ABI, a pointer to a virtual function starts with its offset plus one, and the
// table has two entries before the first function.
template <class Probe> bool has_same_functions(const char *table_symbol)
{
  const auto function = &Probe::after_all;
  std::size_t offset = 0;
  std::memcpy(&offset, &function, sizeof offset);
  Dl_info place{};
  void *symbol = nullptr;
  const void *table = dlsym(RTLD_DEFAULT, table_symbol);
  return table != nullptr && dladdr1(table, &place, &symbol, RTLD_DL_SYMENT) != 0 &&
         symbol != nullptr &&
         static_cast<const ElfW(Sym) *>(symbol)->st_size == offset - 1 + 2 * sizeof(void *);
}

// LAMMPS's own constructor fills one in, with room to spare. The masks are among its last members.
template <class Probe> bool has_same_members(LAMMPS *lmp)
{
  constexpr char untouched = 0x5A;
  alignas(Probe) std::array<char, 4 * sizeof(Probe)> room{};
  room.fill(untouched);
  std::string name = "probe";
  std::string all = "all";
  char *words[] = {name.data(), all.data(), name.data()};
  auto *probe = new (room.data()) Probe(lmp, 3, words);
  const bool is_same =
      probe->groupbit == 1 && probe->kokkosable == 0 && probe->execution_space == Host &&
      (probe->datamask_read & 0xFFFFU) == 0xFFFFU &&
      probe->datamask_modify == probe->datamask_read &&
      std::all_of(room.begin() + sizeof(Probe), room.end(), [](char c) { return c == untouched; });
  probe->~Probe();
  return is_same;
}

} // namespace

std::string class_with_other_layout(LAMMPS *lmp)
{
  const auto is_at = [lmp](const char *name, const void *ours) {
    return lammps_extract_global(lmp, name) == ours;
  };
  if (!is_at("dt", &lmp->update->dt) || !is_at("ntimestep", &lmp->update->ntimestep) ||
      !is_at("atimestep", &lmp->update->atimestep))
    return "Update";
  if (!is_at("nlocal", &lmp->atom->nlocal) || !is_at("ntypes", &lmp->atom->ntypes) ||
      !is_at("q_flag", &lmp->atom->q_flag) || !is_at("map_style", &lmp->atom->map_style))
    return "Atom";
  if (!is_at("triclinic", &lmp->domain->triclinic) || !is_at("boxlo", lmp->domain->boxlo) ||
      !is_at("xy", &lmp->domain->xy) || !is_at("sublo", lmp->domain->sublo))
    return "Domain";
  if (!is_at("boltz", &lmp->force->boltz) || !is_at("special_lj", lmp->force->special_lj))
    return "Force";
  if (lmp->comm->nthreads != lammps_extract_setting(lmp, "nthreads") ||
      lmp->comm->nprocs != lammps_extract_setting(lmp, "world_size"))
    return "Comm";
  if (lmp->modify->nfix != lammps_id_count(lmp, "fix") ||
      lmp->modify->ncompute != lammps_id_count(lmp, "compute"))
    return "Modify";
  if (!has_same_functions<FixProbe>("_ZTVN9LAMMPS_NS3FixE") || !has_same_members<FixProbe>(lmp))
    return "Fix";
  if (!has_same_functions<ComputeProbe>("_ZTVN9LAMMPS_NS7ComputeE") ||
      !has_same_members<ComputeProbe>(lmp))
    return "Compute";
  return "";
}

} // namespace gpucoord
