// A switching function of the distance, in one of its forms.
#pragma once

#include "colvar/evaluators/evaluator.h"
#include "core/pair_term.h"

namespace gpucoord {

template <class Form> struct Coordination {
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

} // namespace gpucoord
