#pragma once

#include "backend/buffer.h"
#include "colvar/reductions/reduction.h"

#include <map>

namespace gpucoord {

// Copies of custom formulas, where kernels can read them.
class Formulas {
public:
  explicit Formulas(Backend &backend) : backend_(backend) {}

  [[nodiscard]] Switch for_kernels(Switch function)
  {
    const Instruction *&formula = function.shape.formula;
    if (formula == nullptr) return function;
    if (copies_.count(formula) == 0) {
      Buffer<Instruction> copy(backend_);
      copy.assign(formula, length_of(formula));
      copies_.emplace(formula, std::move(copy));
    }
    formula = copies_.at(formula).data();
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
