// The input that PLUMED gets in place of the user's: values of ours stand where the actions that
// we take over stood, under the names that those had.
#pragma once

#include "plumed/translate/gradient_plan.h"

namespace gpucoord {

// How a number of ours reaches PLUMED: as factor * number + offset, under this name.
struct Feed {
  std::string name;
  double factor = 1;
  double offset = 0;
};

// Values by atom that reach PLUMED. From 2.10 on they are a vector of this name. Before that, each
// is the separation along x of two further atoms, whose middle is the site.
struct ArrayFeed {
  std::string name;
  ExportedArray values;
  std::int64_t first_atom = 0; // The ID of the first of those atoms, or zero for a vector.
};

struct Rewriting {
  PlumedInput input;
  std::vector<Feed> feeds;                    // For the translations' values, in order.
  std::map<std::string, std::string> renamed; // The feed of an EXTRACV, if not its NAME.
  std::set<std::string> differences;          // That can show in PLUMED's output.
  std::vector<ArrayFeed> arrays;
  std::int64_t further_atoms = 0;
  std::vector<SiteFile> files;
  GradientPlan gradients;

  // Those of the arrays, and then those of the files.
  [[nodiscard]] std::vector<const ExportedArray *> exports() const;
};

Rewriting rewrite(const PlumedInput &input, const StandIns &stand_ins, GradientPlan gradients);

// Whether it loads the plugin that CUDACOORDINATION comes from.
bool loads_cuda_coordination(const PlumedAction &action);

// Whether it loads any other.
bool loads_plugin(const PlumedAction &action);

} // namespace gpucoord
