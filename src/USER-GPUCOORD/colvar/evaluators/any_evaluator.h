// The evaluators that a kernel can choose among at run time.
#pragma once

#include "colvar/evaluators/coordination.h"
#include "colvar/evaluators/distance.h"

namespace gpucoord {

class AnyEvaluator {
public:
  AnyEvaluator() = default;

  explicit AnyEvaluator(const Distance &distance) : kind_(Kind::distance), distance_(distance) {}

  explicit AnyEvaluator(const Switch &function)
  {
    with_form<double>(function, 1, [&](const auto &form) {
      using Form = std::decay_t<decltype(form)>;
      if constexpr (std::is_same_v<Form, GeneralForm<double>>) {
        kind_ = Kind::general;
        general_ = {form};
      } else if constexpr (std::is_same_v<Form, PolynomialRatioForm<double>>) {
        kind_ = Kind::ratio;
        ratio_ = {form};
      } else {
        kind_ = Kind::even;
        even_ = {{function, 1}};
      }
    });
  }

  [[nodiscard]] GPUCOORD_INLINE const Distance &distance() const { return distance_; }

  template <class Use> GPUCOORD_INLINE void visit(const Use &use) const
  {
    switch (kind_) {
      case Kind::even: use(even_); break;
      case Kind::ratio: use(ratio_); break;
      case Kind::general: use(general_); break;
      case Kind::distance: use(distance_); break;
    }
  }

private:
  enum class Kind : std::uint8_t { even, ratio, general, distance };

  Kind kind_ = Kind::even;
  Distance distance_{};
  Coordination<EvenRationalForm<double, 0>> even_{};
  Coordination<GeneralForm<double>> general_{};
  Coordination<PolynomialRatioForm<double>> ratio_{};
};

} // namespace gpucoord
