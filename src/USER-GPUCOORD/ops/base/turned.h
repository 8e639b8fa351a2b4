// Makes a bond evaluator measure its bonds in a frame, which both ends have from ops/frame_axes.h.
#pragma once

#include "kernels/bond_evaluator.h"

namespace gpucoord {

constexpr int frame_width = 9; // One axis after the other.

template <class Plain> struct Turned : OfInputs<frame_width> {
  static constexpr Kernel kernel{Plain::turned_name, Role::bond_evaluator};
  static constexpr int capacity = Plain::capacity;
  static constexpr bool reads_own_input = true;

  Plain plain;

  [[nodiscard]] GPUCOORD_INLINE int width() const { return plain.width(); }
  static GPUCOORD_INLINE int input_width() { return frame_width; }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    plain.add(turned(bond), share, sum);
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const auto [value, g] = plain.project(turned(bond), adjoint);
    return {value, axis(bond, 0) * g.x + axis(bond, 1) * g.y + axis(bond, 2) * g.z};
  }

  template <class V>
  static GPUCOORD_INLINE void add_input_adjoints(const Bond<V> & /*bond*/, V /*share*/,
                                                 const V * /*adjoint*/, V * /*of_input*/)
  {
  }

  template <class V>
  GPUCOORD_INLINE void add_own_adjoints(const Bond<V> &bond, V share, const V *adjoint,
                                        V *of_input) const
  {
    const Vec3<V> g = plain.project(turned(bond), adjoint).gradient * share;
    GPUCOORD_UNROLL_FULLY
    for (int k = 0; k < frame_width; ++k) of_input[k] += g[k / 3] * bond.separation[k % 3];
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    return plain.finish(site);
  }

  GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                const SiteAdjoints &adjoint) const
  {
    plain.backward(site, value, adjoint);
  }

private:
  template <class V> static GPUCOORD_INLINE Vec3<V> axis(const Bond<V> &bond, int k)
  {
    const V *own = bond.own_input + 3 * k;
    return {own[0], own[1], own[2]};
  }

  template <class V> static GPUCOORD_INLINE Bond<V> turned(const Bond<V> &bond)
  {
    Bond<V> made = bond;
    made.separation = {dot(axis(bond, 0), bond.separation), dot(axis(bond, 1), bond.separation),
                       dot(axis(bond, 2), bond.separation)};
    return made;
  }
};

} // namespace gpucoord
