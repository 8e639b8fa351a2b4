// Takes a PLUMED input's files back to a restart file's step, and has PLUMED read them as they
// were.
#pragma once

#include "bias/restart_record.h"
#include "plumed/run/snapshots.h"

namespace gpucoord {

// Why the record isn't sure to belong to this input and its files. Empty if it is.
std::string obstacle_to_resuming(const RestartRecord &record, const PlumedInput &input,
                                 const std::string &suffix);

bool files_are_as_marked(const RestartRecord &record);

// False if hills of later steps have to stay, because other walkers read them.
bool return_to_record(const RestartRecord &record, const PlumedInput &input, const Warn &warn);

// Makes the input read the grids and states of the records, from copies in `folder`. The second
// record is the first walker's.
void read_saved_snapshots(PlumedInput &input, const std::string &suffix, const RestartRecord &own,
                          const RestartRecord &shared, const std::string &folder, const Warn &note);

} // namespace gpucoord
