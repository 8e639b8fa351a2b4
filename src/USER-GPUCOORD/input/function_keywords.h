// The keywords of switching functions and reductions.
#pragma once

#include "core/arguments.h"
#include "ops/base/reduction.h"

namespace gpucoord {

class SwitchParser {
public:
  explicit SwitchParser(Arguments &arguments) : in_(arguments) { function_.shape.m = 0; }

  // Reads the keyword's values. False if it is not one of a switching function's.
  bool read(const std::string &key);
  [[nodiscard]] bool has_keywords() const { return has_keywords_; }
  Switch finish();

private:
  void read_shape();
  void only_for(SwitchKind kind, const std::string &key) const;
  void check_combinations() const;

  Arguments &in_;
  Switch function_;
  bool has_keywords_ = false;
  bool is_step_ = false;
  double cutoff_ = no_cutoff;
  double truncation_ = no_cutoff;
  double tolerance_ = 0;
  bool stretch_ = true;
  double beta_ = 0;
  double lambda_ = 1.8;
  double reference_ = 0;
};

// The words after lessthan, morethan or between. `what` names them in errors.
Reduction parse_count(Arguments &in, std::string_view name, const std::string &what);

// The words after `reduce`.
Reduction parse_reduction(Arguments &in);

} // namespace gpucoord
