// The distance itself, or one component of it, added up over the pairs of bare sites.
#pragma once

#include "ops/base/pair_sum.h"

namespace gpucoord {

struct Separation {
  static constexpr Kernel kernel{"separation", Role::pair_function};

  int component; // An axis, or -1 for the length.

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE PairValue<V> forward(const Vec3<V> &separation, Mask counted) const
  {
    const V value = component >= 0 ? separation[component] : Lanes<V>::sqrt(norm2(separation));
    return {counted ? value : V{}, counted ? splat<V>(1) : V{}};
  }

  template <class V, class Mask>
  [[nodiscard]] GPUCOORD_INLINE Vec3<V> backward(const Vec3<V> &separation, Mask counted) const
  {
    if (component >= 0) return as<V>(unit_vector(component)) * (counted ? splat<V>(1) : V{});
    const V r = Lanes<V>::sqrt(norm2(separation));
    const auto sloped = counted && r > V{};
    return separation * Lanes<V>::reciprocal(sloped ? r : splat<V>(1), sloped);
  }
};

struct Distance {
  int component = -1;
  Pairing pairing{};

  [[nodiscard]] auto tied() const { return std::tuple(component, pairing.tied()); }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    pairing.describe(made, inputs);
    if (!made.own.is_plain) throw Failure("distances are between sites that have no values");
    made.own.is_length = made.values_have_slope = true;
    made.own.why_last = "distances can't feed an order parameter";
    made.has_axes = component >= 0;
    made.cutoff = no_cutoff;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return "the distance" + pairing.words(inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return make_pair_sum(setup, pairing, AnyPairFunction::of(Separation{component}));
  }
};

namespace registered {
using distance = List<Separation>;
}

} // namespace gpucoord
