// The node of a *plain* sum: one pair function, over the pairs of bare sites, that only colvars
// read. It sweeps tiles where they pay, and else takes the points path.
#pragma once

#include "ops/base/operation.h"
#include "ops/base/pair_list.h"

#include <optional>

namespace gpucoord {

// Which pairs of its one or two inputs count.
struct Pairing {
  std::shared_ptr<const PairList> listed; // If not null, only these pairs of the one input.
  bool periodic = true;

  [[nodiscard]] auto tied() const { return std::tuple(listed.get(), periodic); }
  void describe(Traits &made, const InputTraits &inputs) const;
  [[nodiscard]] std::string words(const InputNames &inputs) const;
};

// The function is a switch, which tiles can serve, or else the given one, which has no cutoff and
// whose pairs have a direction.
std::unique_ptr<Node> make_pair_sum(const NodeSetup &setup, const Pairing &pairing,
                                    const Switch &function);
std::unique_ptr<Node> make_pair_sum(const NodeSetup &setup, const Pairing &pairing,
                                    const AnyPairFunction &function);

// A switch in one of its forms, as a pair function.
template <class Form> struct SwitchedPair {
  static constexpr Kernel kernel{Form::name, Role::pair_function};

  Form form;

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE PairValue<V> forward(const Vec3<V> &separation, Mask counted) const
  {
    const PairTerm<V> term = pair_term(form, separation, counted);
    return {term.value * form.scales.value, largest_component(gradient(term))};
  }

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE Vec3<V> backward(const Vec3<V> &separation, Mask counted) const
  {
    return gradient(pair_term(form, separation, counted));
  }

private:
  template <class V> [[nodiscard]] GPUCOORD_INLINE Vec3<V> gradient(const PairTerm<V> &term) const
  {
    return term.gradient() * as<V>(form.scales.gradient);
  }
};

// Adds the gradients that a sweep has left by slot.
struct SpreadSweep {
  static constexpr Kernel kernel{"spread sweep"};

  const int *body;
  const Vec3d *gradient;
  int array;
  double factor;

  GPUCOORD_INLINE void run(const PointTables &tables, int slot) const
  {
    const double adjoint = tables.adjoint[array] * tables.spread_factor;
    if (adjoint == 0) return;
    const int own = body[slot];
    const Vec3d g = gradient[slot];
    // Against a sparse side most sites have no pair, and the scattered write is what costs.
    if (tables.bodies.is_own(own) && (g.x != 0 || g.y != 0 || g.z != 0))
      tables.add_gradient(own, g * (factor * adjoint));
  }
};

using PairSumKernels =
    List<SwitchedPair<EvenRationalForm<double, 0>>, SwitchedPair<PolynomialRatioForm<double>>,
         SwitchedPair<GeneralForm<double>>, SpreadSweep>;

} // namespace gpucoord
