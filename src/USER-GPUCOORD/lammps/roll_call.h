// An exchange between the partitions that can't hang if one of them never takes part, as a
// collective would. A partition's script may lack the command that calls the roll.
#pragma once

#include "lammps.h"

#include <optional>
#include <vector>

namespace gpucoord {

// For the first rank of each partition. The n-th roll call of one partition meets the n-th of the
// others.
class RollCall {
public:
  // Tells the others `answer`.
  RollCall(LAMMPS_NS::LAMMPS *lmp, int answer);

  // Waits for no longer than this. The answers go by partition, and may be missing.
  const std::vector<std::optional<int>> &listen(double seconds);
  [[nodiscard]] bool has_heard_all() const;

  // Whether an earlier roll call of this process has ended with someone absent.
  [[nodiscard]] bool follows_an_absence() const;

  // The last call. Returns the partitions that were absent, or had stopped listening before they
  // heard all. If it is empty in one partition, it is so in all, and they may call a collective.
  std::vector<int> close();

private:
  void tell(long round, int value) const;
  void receive(long round, double seconds, std::vector<std::optional<int>> &values) const;

  LAMMPS_NS::LAMMPS *lmp_;
  long round_; // Of the answers. The next one tells who has heard all.
  std::vector<std::optional<int>> answers_;
};

} // namespace gpucoord
