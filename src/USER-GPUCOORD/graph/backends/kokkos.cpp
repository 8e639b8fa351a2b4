// The Kokkos backend.
#include "device/kokkos/backend.h"
#include "device/kokkos/stages.h"
#include "graph/backends.h"
#include "graph/stages.h"
#include "kernels/kokkos/points.h"
#include "kernels/kokkos/prune.h"
#include "kernels/kokkos/row_sums.h"
#include "kernels/kokkos/search.h"

namespace gpucoord {
namespace kokkos {

// It only writes, so a team gets through far more indices in the time of a launch.
template <> inline constexpr int indices_for_one_team<ClearAdjoints> = 4096;

// In kernels/kokkos/sweep.cpp and kokkos_bonds.cpp.
void launch(const SiteTables &tables, const TileSweep &sweep, RowSums &sums);
void launch(const SiteTables &tables, const BondWork &work, RowSums &sums);

namespace {

template <bool backward> using Points = TeamPoints<backward, PairFunctions>;
using KokkosStages = Joined<Stages<Points>, List<AddShares>>;

class KokkosBackend final : public KokkosDevice {
public:
  KokkosBackend(bool as_gpu, int team_size)
      : KokkosDevice(as_gpu), team_size_(team_size), sums_(*this, team_size)
  {
  }

private:
  [[nodiscard]] const Step &step() const { return *static_cast<const Step *>(tables()); }

  void do_stages(const Launch *queue, int count) override
  {
    for (int done = 0; done < count;)
      checked(queue[done].name, [&] { done += start_first(queue + done, count - done); });
  }

  // Starts one launch, and returns how many of the stages it takes.
  int start_first(const Launch *queue, int count) const
  {
    const SmallStages<CopyWords, AddShares, SumArrays, ClearAdjoints, FormSlopes, WeighArrays>
        small(queue, count);
    if (small.count() > 1) {
      small.run(step(), team_size_);
      return small.count();
    }
    dispatch(KokkosStages{}, queue->name, queue->id, [&](auto type) {
      run_stage(step(), queue->as<typename decltype(type)::Is>(), queue->count, team_size_);
    });
    return 1;
  }

  void do_loop(const LoopCall &call) override
  {
    checked(call.name, [&] {
      dispatch(Loops{}, call.name, call.id,
               [&](auto type) { run_loop(step(), call.as<typename decltype(type)::Is>()); });
    });
  }

  void run_loop(const SiteTables &tables, const TileSearch &search)
  {
    const int teams =
        ceil_div(ceil_div(search.list.row_count, cluster_size), search.cluster_stride);
    for_each_team</*resident_teams=*/10>(
        "gpucoord::search", teams, std::min(team_size_, narrowest_team), FindTiles{tables, search});
  }

  void run_loop(const SiteTables &tables, const TilePruning &pruning)
  {
    const int count = ceil_div(pruning.list.row_count, cluster_size);
    for_each_team</*resident_teams=*/16>("gpucoord::prune", count,
                                         std::min(team_size_, narrowest_team),
                                         PruneTiles{tables, pruning});
  }

  template <class Loop> void run_loop(const SiteTables &tables, const Loop &loop)
  {
    launch(tables, loop, sums_);
  }

  int team_size_;
  RowSums sums_;
};

} // namespace
} // namespace kokkos

bool has_kokkos_backend() { return true; }

std::unique_ptr<Backend> make_kokkos_backend(bool like_a_gpu)
{
  using namespace kokkos;
  if (!Kokkos::is_initialized()) throw Failure("Kokkos has not been started");
  const bool as_gpu = is_gpu || like_a_gpu;
  const bool has_teams = as_gpu && Space().concurrency() >= widest_team;
  return std::make_unique<KokkosBackend>(as_gpu, has_teams ? widest_team : 1);
}

} // namespace gpucoord
