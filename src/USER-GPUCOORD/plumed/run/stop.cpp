#include "plumed/run/stop.h"

#include "bias/temporary_folder.h"

#include <limits>

namespace gpucoord {

void PlumedStop::add_twins(const PlumedInput &input, const PlumedInstance &plumed)
{
  for (const PlumedAction &action : input.actions) {
    if (!action.can_stop()) continue;
    // The open file outlives its name, so a killed run leaves nothing behind.
    const TemporaryFolder folder;
    std::string line = action.line_without({"FILE=", "LABEL="});
    line += " FILE={" + (folder.path() / "stops").string() + "}\n";
    plumed.command("readInputLine", line.c_str());
    // By now the name may have a partition's suffix.
    for (const auto &file : std::filesystem::directory_iterator(folder.path()))
      reports_.emplace_back(file.path());
  }
}

bool PlumedStop::asked()
{
  bool any = false;
  for (std::ifstream &report : reports_) {
    report.clear();
    if (report.ignore(std::numeric_limits<std::streamsize>::max()).gcount() > 0) any = true;
  }
  return any;
}

} // namespace gpucoord
