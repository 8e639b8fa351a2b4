// The formula of one of PLUMED's functions, in the terms of its arguments.
#pragma once

#include "plumed/translate/source.h"

namespace gpucoord {

class PlumedFunction {
public:
  // Reads the keywords of a CUSTOM, a MATHEVAL or a COMBINE with so many arguments.
  PlumedFunction(PlumedSource &source, std::size_t arguments);

  // Throws if the result is too long.
  [[nodiscard]] Expression of(const std::vector<Expression> &arguments) const;
  // The same with PLUMED's rule for zeros: where all of several arguments are zero, or one that is
  // a factor, so is the result.
  [[nodiscard]] Expression guarded(const std::vector<Expression> &arguments) const;
  [[nodiscard]] double at(const std::vector<double> &arguments) const;
  [[nodiscard]] const std::string &text() const { return text_; }

private:
  void read_combination(PlumedKeywords &in);

  PlumedOracle &oracle_;
  Words variables_;
  Expression expression_;
  std::string text_;
  bool is_guarded_ = false;
};

// With each name that `replace` gives something for replaced by that.
Expression
substituted(const Expression &expression,
            const std::function<std::optional<Expression>(const std::string &)> &replace);

} // namespace gpucoord
