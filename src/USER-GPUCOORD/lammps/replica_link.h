// Joins the PLUMED of each partition to those of the others. It lives on a partition's first rank.
#pragma once

#include "bias/file_ledger.h"
#include "plumed/run/bias.h"
#include "plumed/run/replicas.h"

#include "lammps.h"

#include <deque>
#include <memory>

namespace gpucoord {

class ReplicaLink {
public:
  // When the fix is defined, as with fix plumed, since the partitions may part ways afterwards. It
  // throws if they can't be joined and some input needs that.
  ReplicaLink(LAMMPS_NS::LAMMPS *lmp, const PlumedSettings &settings, const PlumedInput &input,
              const Warn &note);
  ReplicaLink(const ReplicaLink &) = delete;
  ReplicaLink &operator=(const ReplicaLink &) = delete;
  ~ReplicaLink();

  // The word of the input for which a calculation may talk to other partitions, if there is one.
  [[nodiscard]] std::string talks_in_calculation() const;

  [[nodiscard]] bool is_joined() const { return first_ranks_ != MPI_COMM_NULL; }

  // One that hasn't read an input yet. There are two if the partitions are joined.
  std::unique_ptr<PlumedInstance> take_instance();

  // Collective over partitions whose inputs all depend on each other. Others get their own back.
  [[nodiscard]] bool all_agree(bool mine) const;
  [[nodiscard]] std::string from_first(std::string mine) const;

private:
  void join(const LAMMPS_NS::LAMMPS *lmp);

  ReplicaNeed need_;
  MPI_Comm first_ranks_ = MPI_COMM_NULL; // Null unless they are joined.
  bool are_coupled_ = false;
  std::deque<std::unique_ptr<PlumedInstance>> instances_;
};

} // namespace gpucoord
