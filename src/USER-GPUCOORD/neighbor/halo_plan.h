// Which of its sites a rank sends to which others. The backend chooses them, and the host sees only
// their counts.
//
// Tiles don't use LAMMPS's ghosts: they can be stale, outrun or missing, and widening
// them would slow every other style. A rank gets one copy of each foreign site that is near its
// own in any periodic image, and the tiles supply the image.
#pragma once

#include "core/communicator.h"
#include "device/mailbox.h"
#include "neighbor/halo_stages.h"

#include <vector>

namespace gpucoord {

struct HaloPlan {
  explicit HaloPlan(Backend &backend) : members(backend) {}

  Buffer<int> members; // Those that are sent, grouped by the receiving rank.
  std::vector<int> sent_counts;
  std::vector<int> received_counts;
  int sent = 0;
  int received = 0;
};

// Throws if a rank's int can't count so many.
void require_room(std::size_t sites);

// Calls are collective. The sets must be in the tables.
class HaloPlanner {
public:
  struct NumberedSet {
    int number;
    SetView view;
  };

  HaloPlanner(Backend &backend, Mailbox &mailbox, Communicator &ranks, const SiteTables &tables);

  // Tells every rank where these sets' members are.
  void share_regions(const std::vector<NumberedSet> &sets);

  void plan(const NumberedSet &set, double radius, HaloPlan &plan);

private:
  [[nodiscard]] Extent own_region(const std::vector<NumberedSet> &sets);
  [[nodiscard]] std::vector<int> find_peers(double radius, std::vector<Extent> &reaches) const;
  void choose(const NumberedSet &set, const std::vector<int> &peers,
              const std::vector<Extent> &reaches, HaloPlan &plan);
  void exchange_counts(const std::vector<int> &peers, HaloPlan &plan);

  Backend &backend_;
  Mailbox &mailbox_;
  Communicator &ranks_;
  const SiteTables &tables_;
  std::vector<Extent> regions_; // By rank.
  Buffer<Spread> spread_;
  Buffer<Extent> reach_;
  Compaction compaction_;
};

} // namespace gpucoord
