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
  if (kokkos_device(lmp).is_cuda) return -1;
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

// Microseconds on one rank, fitted to tools/run-benchmarks.
constexpr double gpu_latency = 200;     // A step's launches and waits.
constexpr double copy_per_atom = 0.015; // Positions to the GPU, and forces back.
constexpr double host_per_site = 0.1, host_per_site_round_a_point = 0.01;
constexpr double host_per_pair = 0.0008, host_per_bond = 0.01;

// For atoms on the host: whether a GPU saves more than it costs. The ranks of a machine are taken
// to share one.
class GpuCostModel {
public:
  GpuCostModel(LAMMPS *lmp, MpiCommunicator &ranks)
      : frame_(AtomAccess(lmp, false).frame({})), ranks_(ranks),
        threads_(ranks.size() * ranks.max(lmp->comm->nthreads)),
        ranks_in_node_(most_ranks_in_node(ranks))
  {
  }

  bool pays(const Colvar &colvar)
  {
    const HostTime time = on_host(colvar);
    return time.sites + time.pairs >
           (gpu_latency + copy_per_atom * members(1) / ranks_.size()) * ranks_in_node_;
  }

  // For all colvars together, where the GPU has the atoms too.
  bool pays_without_copies(const Handles &handles)
  {
    HostTime all{};
    for (const auto &handle : handles) {
      const HostTime time = on_host(handle->colvar());
      all = {std::max(all.sites, time.sites), all.pairs + time.pairs};
    }
    return all.sites + all.pairs > gpu_latency * ranks_in_node_;
  }

private:
  struct HostTime {
    double sites; // Which variables mostly share.
    double pairs;
  };

  HostTime on_host(const Colvar &colvar)
  {
    const double first = sites(colvar.sites());
    const SiteList *partners = colvar.partners();
    const double second = partners != nullptr ? sites(*partners) : 0;

    // Visits to pairs, from both ends. Clusters widen the cutoff by about a third.
    const Vec3d *edge = frame_.box.edge;
    const double reach = 1.3 * colvar.cutoff();
    const double sphere = 4.19 * reach * reach * reach;
    const double in_range = std::min(sphere / (edge[0].x * edge[1].y * edge[2].z), 1.0);
    const double visits = in_range * first * (partners == nullptr ? first : 2 * second);

    const bool is_round_a_point = partners != nullptr && std::min(first, second) <= 1;
    const double per_site = is_round_a_point ? host_per_site_round_a_point : host_per_site;
    const double per_visit = colvar.is_plain() ? host_per_pair : host_per_bond;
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

// Ranks that share a GPU take turns on it, so each wait for it is long. A small set is then
// quicker on the CPU, if the atoms pass by there anyway.
bool is_quicker_on_host(LAMMPS *lmp, const Handles &handles, MpiCommunicator &ranks)
{
  const auto is_free = [](const auto &handle) {
    return handle->colvar().device == Device::automatic || handle->colvar().device == Device::cpu;
  };
  const KokkosDevice device = kokkos_device(lmp);
  return ranks.size() > 1 && std::all_of(handles.begin(), handles.end(), is_free) &&
         most_ranks_in_node(ranks) > device.gpus_in_node && !device.mpi_reaches_it &&
         !GpuCostModel(lmp, ranks).pays_without_copies(handles);
}

} // namespace

Placement place_with_atoms(LAMMPS *lmp, MpiCommunicator &ranks)
{
  if (!kokkos_device(lmp).is_gpu) return Placement::cpu;
  const bool has_cuda = kokkos_device(lmp).is_cuda && gpu_problem(-1).empty();
  if (ranks.sum(has_cuda ? 0 : 1) == 0) return Placement::gpu_with_atoms;
  return has_kokkos_backend() ? Placement::kokkos : Placement::cpu;
}

std::vector<Placement> place(LAMMPS *lmp, const Handles &handles, MpiCommunicator &ranks)
{
  std::optional<GpuCostModel> model;
  const bool has_kk_style = std::any_of(handles.begin(), handles.end(), [](const auto &handle) {
    return handle->prefer_device && handle->colvar().device != Device::cpu;
  });
  const Placement with_atoms = has_kk_style ? place_with_atoms(lmp, ranks) : Placement::cpu;
  std::vector<Placement> placements(handles.size(), Placement::cpu);
  if (with_atoms != Placement::cpu && is_quicker_on_host(lmp, handles, ranks)) return placements;
  bool insists = false;
  for (std::size_t k = 0; k < handles.size(); ++k) {
    const Colvar &colvar = handles[k]->colvar();
    if (colvar.device == Device::cpu) continue;
    if (colvar.device == Device::kokkos) {
      placements[k] = Placement::kokkos;
    } else if (handles[k]->prefer_device && with_atoms != Placement::cpu) {
      placements[k] = with_atoms;
    } else if (colvar.device == Device::gpu) {
      insists = true;
      placements[k] = Placement::gpu_with_copies;
    } else if (!handles[k]->is_length() && colvar.traits().own.listed_pairs == 0) {
      if (!model) model.emplace(lmp, ranks);
      if (model->pays(colvar)) placements[k] = Placement::gpu_with_copies;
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
