// Compares or blends a site's numbers with the sum of its neighbours'. The average includes the
// site itself.
#pragma once

#include "ops/harmonics.h"

namespace gpucoord {

// As for the harmonics, Q6 has kernels that know their width `exactly`.
template <int degree, bool exactly = false, class Number = double>
struct Local : OfInputs<2 * degree + 1> {
  using Real = Number;

  static constexpr Kernel kernel{std::is_same_v<Real, float> ? "local q6 in float"
                                 : exactly                   ? "local q6"
                                 : degree == highest_degree  ? "wide local"
                                                             : "local",
                                 Role::bond_evaluator};
  static constexpr int capacity = 2 * degree + 1;
  static constexpr bool reads_input_records = exactly;

  int numbers; // One for a value, and more for a vector.
  bool dots;

  [[nodiscard]] GPUCOORD_INLINE int width() const { return exactly ? capacity : numbers; }
  [[nodiscard]] GPUCOORD_INLINE int input_width() const { return width(); }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    for_each([&](int k) GPUCOORD_LAMBDA { sum[k] += share * bond.input[k]; });
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    V value{};
    for_each([&](int k) GPUCOORD_LAMBDA { value += adjoint[k] * bond.input[k]; });
    return {value, Vec3<V>{}};
  }

  template <class V>
  GPUCOORD_INLINE void add_input_adjoints(const Bond<V> & /*bond*/, V share, const V *adjoint,
                                          V *of_input) const
  {
    for_each([&](int k) GPUCOORD_LAMBDA { of_input[k] += share * adjoint[k]; });
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    if (dots) return dot<capacity>(site.sum, site.input, width()) * site.per_count();
    for_each([&](int k) GPUCOORD_LAMBDA { site.sum[k] += site.input[k]; });
    const double length = scale_vector<capacity>(site.sum, width(), 1 / (1 + site.count));
    return numbers == 1 ? site.sum[0] : length;
  }

  GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                const SiteAdjoints &adjoint) const
  {
    if (dots) {
      const double factor = adjoint.value * site.per_count();
      for_each([&](int k) GPUCOORD_LAMBDA {
        adjoint.sum[k] = factor * site.input[k];
        adjoint.input[k] += factor * site.sum[k];
      });
      adjoint.count = -factor * value;
      return;
    }
    if (numbers == 1) adjoint.sum[0] = adjoint.value;
    scale_vector_backward<capacity>(site.sum, width(), 1 / (1 + site.count),
                                    numbers == 1 ? 0 : value, adjoint);
    for_each([&](int k) GPUCOORD_LAMBDA { adjoint.input[k] += adjoint.sum[k]; });
  }

private:
  template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
  {
    for_each_sum<capacity>(width(), use);
  }
};

struct LocalOrder {
  Switch function;
  bool dots; // Its inputs must then be unit vectors. Otherwise it is the average.

  [[nodiscard]] auto tied() const { return std::tuple(function.tied(), dots); }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    const Traits &sites = inputs.front();
    const Traits &neighbors = inputs.back();
    describe_directed_bonds(function, made, inputs);
    if (neighbors.vector_width != sites.vector_width)
      throw Failure("sites and their neighbours must have vectors of the same degree, or none");
    made.own.citation =
        dots ? "Products of bond order: ten Wolde, Ruiz-Montero and Frenkel, Phys. Rev. "
               "Lett. 75, 2714 (1995), doi:10.1103/PhysRevLett.75.2714"
             : "Local averages: Lechner and Dellago, J. Chem. Phys. 129, 114707 (2008), "
               "doi:10.1063/1.2977970";
    made.vector_width = dots ? 0 : sites.vector_width;
    made.values_have_slope = !function.is_step() || sites.values_have_slope ||
                             neighbors.values_have_slope || neighbors.weights_have_slope;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return (dots ? "the mean dot product" : "the local average") +
           words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    using Usual = Local<Steinhardt::usual_degree>;
    const int numbers = std::max(setup.inputs[0]->vector_width, 1);
    const Shell shell = numbers == Usual::capacity && setup.wants_float()
                            ? Shell(Local<Steinhardt::usual_degree, true, float>{{}, numbers, dots})
                        : numbers == Usual::capacity
                            ? Shell(Local<Steinhardt::usual_degree, true>{{}, numbers, dots})
                        : numbers < Usual::capacity
                            ? Shell(Usual{{}, numbers, dots})
                            : Shell(Local<highest_degree>{{}, numbers, dots});
    return std::make_unique<BondSum>(setup, function, std::vector{shell});
  }
};

namespace registered {
using local =
    List<Local<Steinhardt::usual_degree, true>, Local<Steinhardt::usual_degree, true, float>,
         Local<Steinhardt::usual_degree>, Local<highest_degree>>;
}

} // namespace gpucoord
