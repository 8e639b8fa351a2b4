#pragma once

#include "device/buffer.h"
#include "ops/base/reduction.h"

#include <map>

namespace gpucoord {

// Copies of custom formulas, where kernels can read them.
class Formulas {
public:
  explicit Formulas(Backend &backend) : backend_(backend) {}

  [[nodiscard]] const Instruction *for_kernels(const Instruction *formula)
  {
    if (formula == nullptr) return nullptr;
    if (copies_.count(formula) == 0) {
      Buffer<Instruction> copy(backend_);
      copy.assign(formula, length_of(formula));
      copies_.emplace(formula, std::move(copy));
    }
    return copies_.at(formula).data();
  }

  [[nodiscard]] Switch for_kernels(Switch function)
  {
    function.shape.formula = for_kernels(function.shape.formula);
    return function;
  }

  [[nodiscard]] Reduction for_kernels(Reduction reduction)
  {
    reduction.threshold = for_kernels(reduction.threshold);
    return reduction;
  }

private:
  Backend &backend_;
  std::map<const Instruction *, Buffer<Instruction>> copies_;
};

} // namespace gpucoord
