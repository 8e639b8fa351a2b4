// The pair entropies and the structure factors as they are published, for our keywords and for
// files.
#pragma once

#include "graph/graph.h"
#include "ops/entropy.h"

#include <optional>

namespace gpucoord {

// The integral ends at `radius`. Without a number of points, they are at most one sigma apart.
PairHistogram radial_histogram(double radius, double sigma, std::optional<double> points,
                               double sigmas);
HistogramAxis cosine_axis(double sigma, std::optional<double> points, bool ignores_sign);
// The Gaussians of the two published forms end after so many sigmas.
constexpr double sigmas_of_entropy = 3;
constexpr double sigmas_of_orientations = 2;

// What a pair adds to Debye's structure factor, with Lorch's window: Phys. C 2, 229 (1969).
Switch debye_function(double wave_number, double cutoff);

} // namespace gpucoord
