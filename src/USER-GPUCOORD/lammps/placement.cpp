#include "lammps/placement.h"

#include "graph/backends.h"
#include "lammps/atom_access.h"

#include "comm.h"
#include "universe.h"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace gpucoord {
namespace {

using LAMMPS_NS::LAMMPS;

// Which of a machine's GPUs this rank takes, modulo their count, or -1 for that of KOKKOS. Only
// this partition's ranks can be asked, since the others may be running another script.
int gpu_number(const LAMMPS *lmp, MpiCommunicator &ranks)
{
  ranks.agree();
  const int rank_in_node = ranks.place_in_node().rank;
  if (AtomAccess::atoms_are_on_cuda(lmp)) return -1;
  if (lmp->universe->nworlds == 1) return rank_in_node;
  for (const char *name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
    if (const char *number = std::getenv(name))
      return static_cast<int>(std::strtol(number, nullptr, 10));
  return lmp->universe->me;
}

// On all ranks alike, since they must place each colvar alike.
int most_ranks_in_node(MpiCommunicator &ranks)
{
  ranks.agree();
  return static_cast<int>(ranks.max(ranks.place_in_node().size));
}

// For atoms on the host: whether a GPU saves more than it costs. The ranks of a machine are taken
// to share one. Times are microseconds on one rank, fitted to tools/run-benchmarks.
class CopyingTrade {
public:
  CopyingTrade(LAMMPS *lmp, MpiCommunicator &ranks)
      : frame_(AtomAccess(lmp, false).frame({})), ranks_(ranks),
        threads_(ranks.size() * ranks.max(lmp->comm->nthreads)),
        ranks_in_node_(most_ranks_in_node(ranks))
  {
  }

  bool pays(const Field &field)
  {
    const HostTime time = on_host(field);
    return time.sites + time.pairs >
           (waiting + 0.015 * members(1) / ranks_.size()) * ranks_in_node_;
  }

  // For a whole batch, where the GPU has the atoms too.
  bool pays_without_copies(const Handles &handles)
  {
    HostTime all{};
    for (const auto &handle : handles) {
      const HostTime time = on_host(handle->colvar().field);
      all = {std::max(all.sites, time.sites), all.pairs + time.pairs};
    }
    return all.sites + all.pairs > waiting * ranks_in_node_;
  }

private:
  static constexpr double waiting = 200;

  struct HostTime {
    double sites; // Which variables mostly share.
    double pairs;
  };

  HostTime on_host(const Field &field)
  {
    const double first = sites(field.side[0]);
    const double second = field.within_one_side() ? 0 : sites(field.side[1]);

    // Visits to pairs, from both ends. Clusters widen the cutoff by about a third.
    const Vec3d *edge = frame_.box.edge;
    const double reach = 1.3 * field.cutoff();
    const double in_range =
        std::min(4.19 * reach * reach * reach / (edge[0].x * edge[1].y * edge[2].z), 1.0);
    const double visits = in_range * first * (field.within_one_side() ? first : 2 * second);

    const double per_site = !field.within_one_side() && std::min(first, second) <= 1 ? 0.01 : 0.1;
    const double per_visit = field.is_order_parameter() ? 0.01 : 0.0008;
    return {per_site * (first + second) / threads_, per_visit * visits / threads_};
  }

  double members(int bit)
  {
    const auto [entry, is_new] = members_.emplace(bit, 0);
    const int *mask = frame_.atoms.mask;
    if (is_new)
      entry->second = ranks_.sum(static_cast<double>(std::count_if(
          mask, mask + frame_.atoms.count(), [&](int groups) { return (groups & bit) != 0; })));
    return entry->second;
  }

  double sites(const SiteList &side)
  {
    double count = 0;
    for (const SitePart &part : side) {
      if (part.kind == SitePart::Kind::centre || part.kind == SitePart::Kind::point)
        count += 1;
      else
        count += part.ids.empty() ? members(part.bit) : static_cast<double>(id_count(part.ids));
    }
    return count;
  }

  Frame frame_;
  Communicator &ranks_;
  double threads_; // Of all ranks.
  int ranks_in_node_;
  std::map<int, double> members_;
};

// Ranks that share a GPU take turns on it, so each wait for it is long. A small batch is then
// quicker on the CPU, if the atoms pass by there anyway.
bool is_quicker_on_host(LAMMPS *lmp, const Handles &handles, MpiCommunicator &ranks)
{
  const auto is_free = [](const auto &handle) {
    return handle->colvar().device == Device::automatic || handle->colvar().device == Device::cpu;
  };
  return ranks.size() > 1 && std::all_of(handles.begin(), handles.end(), is_free) &&
         AtomAccess::share_gpus_through_host(lmp, most_ranks_in_node(ranks)) &&
         !CopyingTrade(lmp, ranks).pays_without_copies(handles);
}

} // namespace

Placement place_with_atoms(LAMMPS *lmp, MpiCommunicator &ranks)
{
  if (!AtomAccess::atoms_are_on_gpu(lmp)) return Placement::cpu;
  const bool has_cuda = AtomAccess::atoms_are_on_cuda(lmp) && gpu_problem(-1).empty();
  if (ranks.sum(has_cuda ? 0 : 1) == 0) return Placement::gpu_with_atoms;
  return has_kokkos_backend() ? Placement::kokkos : Placement::cpu;
}

std::vector<Placement> place(LAMMPS *lmp, const Handles &handles, MpiCommunicator &ranks)
{
  std::optional<CopyingTrade> trade;
  const bool has_kk_style = std::any_of(handles.begin(), handles.end(), [](const auto &handle) {
    return handle->prefer_device && handle->colvar().device != Device::cpu;
  });
  const Placement with_atoms = has_kk_style ? place_with_atoms(lmp, ranks) : Placement::cpu;
  std::vector<Placement> placements;
  if (with_atoms != Placement::cpu && is_quicker_on_host(lmp, handles, ranks)) {
    placements.assign(handles.size(), Placement::cpu);
    return placements;
  }
  bool insists = false;
  for (const auto &handle : handles) {
    const Colvar &colvar = handle->colvar();
    Placement &placement = placements.emplace_back(Placement::cpu);
    if (colvar.device == Device::cpu) continue;
    if (colvar.device == Device::kokkos) {
      placement = Placement::kokkos;
    } else if (handle->prefer_device && with_atoms != Placement::cpu) {
      placement = with_atoms;
    } else if (colvar.device == Device::gpu) {
      insists = true;
      placement = Placement::gpu_with_copies;
    } else if (!handle->is_length() && !colvar.field.pairs) {
      if (!trade) trade.emplace(lmp, ranks);
      if (trade->pays(colvar.field)) placement = Placement::gpu_with_copies;
    }
  }
  if (std::count(placements.begin(), placements.end(), Placement::gpu_with_copies) == 0)
    return placements;
  const std::string problem = gpu_problem(gpu_number(lmp, ranks));
  if (insists && !problem.empty()) throw Failure("'device gpu' needs a usable GPU, but " + problem);
  if (ranks.sum(problem.empty() ? 0 : 1) != 0)
    std::replace(placements.begin(), placements.end(), Placement::gpu_with_copies, Placement::cpu);
  return placements;
}

std::unique_ptr<Backend> make_backend(LAMMPS *lmp, Placement placement, MpiCommunicator &ranks)
{
  if (placement == Placement::kokkos) return make_kokkos_backend();
  return placement == Placement::cpu ? make_host_backend()
                                     : make_cuda_backend(gpu_number(lmp, ranks));
}

} // namespace gpucoord
