// The compute styles that define one colvar each. compute_gpucoord.h tells LAMMPS of the same
// names.
#pragma once

#include "input/expression_keywords.h"
#include "input/keywords.h"
#include "input/order_keywords.h"
#include "input/structure_keywords.h"

namespace gpucoord {

// Of per-atom output: the gradient, then the site's value, and then its weight.
constexpr int gradient_columns = 3;
constexpr int value_columns = 4;
constexpr int weight_columns = 5;

struct ColvarStyle {
  const char *name;
  Colvar (*parse)(const std::string &group, Arguments arguments, const FindGraph &find);
  int columns = weight_columns; // For a plain sum. Any other has them all.
};

inline constexpr ColvarStyle colvar_styles[] = {
    {"gpucoord", parse_coordination, value_columns},
    {"gpucoord/distance", parse_distance, gradient_columns},
    {"gpucoord/pair", parse_pair},
    {"gpucoord/map", parse_map},
    {"gpucoord/steinhardt", parse_steinhardt},
    {"gpucoord/local", parse_local},
    {"gpucoord/environment", parse_environment},
    {"gpucoord/fccubic", parse_fccubic},
    {"gpucoord/cluster", parse_cluster},
    {"gpucoord/smac", parse_smac},
    {"gpucoord/entropy", parse_entropy},
    {"gpucoord/structure", parse_structure},
};

// Null if there is none.
inline const ColvarStyle *style_named(const std::string &name)
{
  for (const ColvarStyle &style : colvar_styles)
    if (name == style.name) return &style;
  return nullptr;
}

} // namespace gpucoord
