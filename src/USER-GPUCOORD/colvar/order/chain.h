// The quantities that lead to an order parameter, each after those that it is made from.
#pragma once

#include "colvar/order/quantity.h"

namespace gpucoord {

// Well above real use: published inputs reach 7.
constexpr int longest_chain = 200;
constexpr int most_ranked_clusters = 100;

// A neighbour's place in a reference environment, and its kind, which indexes the neighbours.
struct ReferencePoint {
  Vec3d position;
  int kind = 0;
};
using Reference = std::vector<ReferencePoint>;

// Each function that adds a quantity returns its number, which is that of an equal one if the chain
// has it already. They throw if it makes no sense.
class Chain {
public:
  int add(Quantity quantity);

  // With all that it is made from.
  int add_from(const Chain &other, int quantity);

  int add_sites(SiteList sites, bool exclude_molecules = false);
  int add_coordination(int source, int neighbors, const Switch &function);
  int add_cubic_harmonic(int source, int neighbors, const Switch &function, CubicHarmonic harmonic);
  int add_local_average(int source, int neighbors, const Switch &function);
  int add_local_dot(int source, int neighbors, const Switch &function);

  // A scale of 1 is Steinhardt's normalisation.
  int add_steinhardt(int source, int neighbors, const Switch &function, int degree,
                     double scale = 1);

  // A point whose kind is negative matches no neighbour.
  int add_environment(int source, const std::vector<int> &neighbors, const Switch &function,
                      const std::vector<Reference> &references, double sigma, double lambda);

  [[nodiscard]] bool empty() const { return quantities_.empty(); }
  [[nodiscard]] int size() const { return static_cast<int>(quantities_.size()); }
  [[nodiscard]] const Quantity &operator[](int k) const { return quantities_[k]; }

  // The number of the quantity that this one has its sites from.
  [[nodiscard]] int start_of(int quantity) const;
  [[nodiscard]] const PlainSites &sites_of(int quantity) const;
  [[nodiscard]] int vector_width(int quantity) const; // Zero without a vector.
  [[nodiscard]] bool has_weights(int quantity) const;

  // Those that it is made from directly.
  [[nodiscard]] std::vector<int> inputs_of(int quantity) const;

  // The longest of all bonds and links; zero without any.
  [[nodiscard]] double cutoff() const;

  // Whether a turn of all atoms would change it.
  [[nodiscard]] bool has_axes() const;

  // Of all sites and origins.
  [[nodiscard]] std::vector<const SiteList *> sides() const;
  std::vector<SiteList *> sides();

private:
  void check(const Quantity &quantity) const;
  void check_bonds(int source, const BondSum &bonds) const;

  std::vector<Quantity> quantities_;
};

// 1 up to the cutoff, and 0 from there.
Switch sharp_cutoff(double cutoff);

} // namespace gpucoord
