// Our side of a comparison with another program: variables on a copy of the atoms, on the host.
#pragma once

#include "graph/engine.h"

#include <functional>

namespace gpucoord {

// A copy of some atoms, in the order of their IDs.
struct Sample {
  Box box;
  bool is_flat = false; // Two-dimensional.
  std::vector<std::int64_t> ids;
  std::vector<Vec3d> positions;
  std::vector<Vec3<int>> images;
  std::vector<double> masses, charges;

  // Throws if there is no such atom.
  [[nodiscard]] std::size_t index_of(std::int64_t id) const;

  // The mean distance between neighbours, were the atoms spread evenly.
  [[nodiscard]] double spacing() const;

  // A perfect lattice hides much. The moves are the same on every call.
  void shake(double amplitude);

  // Only the atoms that these variables read. Their sites must be given by ID.
  [[nodiscard]] Sample atoms_of(const std::vector<std::vector<Colvar>> &variables) const;
};

// Cuts the lists down to one ball round a site of the shortest, so that each keeps at least one
// site and at most `most`. They keep their order, and have one part for each site.
std::vector<SiteList> nearby_sites(const std::vector<SiteList> &lists, const Sample &sample,
                                   std::size_t most);

// One vector for each atom of a sample.
using Gradient = std::vector<Vec3d>;

double dot(const Gradient &a, const Gradient &b);
inline double norm(const Gradient &gradient) { return std::sqrt(dot(gradient, gradient)); }

// Of unit length, unless it is zero.
Gradient normalised(Gradient direction);

// The slope of a function of the positions along `direction`.
double central_difference(const std::function<double(const std::vector<Vec3d> &)> &value_at,
                          const std::vector<Vec3d> &positions, const Gradient &direction,
                          double step);

class SpotCheck {
public:
  // Each variable is the sum of its terms. The sample must outlive it.
  SpotCheck(const std::vector<std::vector<Colvar>> &variables, const Sample &sample);

  [[nodiscard]] const std::vector<double> &values() const { return values_; }

  // Of the sum of the variables, each times its weight, for each of the sample's atoms.
  Gradient gradient(const std::vector<double> &weights);

private:
  const Sample &sample_;
  std::vector<int> masks_;
  std::vector<std::int64_t> packed_images_;
  Communicator alone_;
  std::map<Images, std::unique_ptr<Engine>> engines_;
  std::vector<double> values_;
};

} // namespace gpucoord
