// What the Colvars that we are compiled with does. The dates are those of its own corrections.
#pragma once

#include "colvars_version.h"

#include <string_view>

namespace gpucoord {

constexpr std::string_view colvars_version = COLVARS_VERSION;

// Whether these forces are the gradients of their values.
constexpr bool has_exact_direction_force = colvars_version >= "2024-10-11";
constexpr bool has_exact_fitted_vector_force = colvars_version >= "2024-10-15";
constexpr bool has_exact_tolerance_force = colvars_version >= "2025-08-22";
constexpr bool has_exact_moving_axis_force = colvars_version >= "2025-08-27";

} // namespace gpucoord
