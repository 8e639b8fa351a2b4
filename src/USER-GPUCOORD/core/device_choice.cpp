#include "core/device_choice.h"

#include <algorithm>

namespace gpucoord {

bool copying_to_gpu_pays(const CoordinationSettings &settings, const Frame &frame,
                         Communicator &ranks, int ranks_in_node, int threads)
{
  const GroupPair &groups = settings.groups;
  double count[3] = {0, 0, static_cast<double>(frame.atoms.count())};
  for (int i = 0; i < frame.atoms.count(); ++i)
    for (int s = 0; s < 2; ++s) count[s] += (frame.atoms.mask[i] & groups.side[s].bit) != 0 ? 1 : 0;
  ranks.sum(count, 3);
  const auto sites = [&](int s) { return groups.side[s].role == Role::atoms ? count[s] : 1; };

  // Visits to pairs, from both ends. Clusters widen the cutoff by about a third.
  const Vec3d *edge = frame.box.edge;
  const double reach = 1.3 * settings.function.reach();
  const double in_range =
      std::min(4.19 * reach * reach * reach / (edge[0].x * edge[1].y * edge[2].z), 1.0);
  const double visits = in_range * sites(0) * (groups.within_one_group() ? sites(0) : 2 * sites(1));

  // Microseconds on one rank, fitted to tools/run-benchmarks.
  const double per_atom =
      !groups.within_one_group() && std::min(sites(0), sites(1)) <= 1 ? 0.01 : 0.1;
  const double on_host =
      (0.0008 * visits + per_atom * (count[0] + count[1])) / ranks.size() / threads;
  const double on_gpu = (200 + 0.015 * count[2] / ranks.size()) * ranks_in_node;
  return on_host > on_gpu;
}

} // namespace gpucoord
