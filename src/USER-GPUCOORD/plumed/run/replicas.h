// What a PLUMED input wants of the other replicas.
#pragma once

#include "plumed/run/kernel.h"
#include "plumed/translate/input.h"

namespace gpucoord {

struct ReplicaNeed {
  std::string word;            // The first that needs MPI between the replicas, or may need it.
  bool is_certain = false;     // A plugin, for one, may work alone.
  bool in_calculation = false; // Walkers talk to each other only in an update.
};

ReplicaNeed replica_need(const PlumedInput &input);

// The input with this partition's entry in place of each list of @replicas, which then needs no
// MPI. `suffix` is that of the partition's files.
PlumedInput for_partition(PlumedInput input, const std::string &suffix);

// Unless it is told otherwise, PLUMED 2.9 writes a histogram only in the first of joined replicas.
void write_in_all_replicas(PlumedInput &input, const PlumedInstance &plumed);

} // namespace gpucoord
