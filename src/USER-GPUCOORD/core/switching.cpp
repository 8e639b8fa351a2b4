#include "core/switching.h"

#include "core/failure.h"
#include "core/formula_compiler.h"

#include <algorithm>

namespace gpucoord {

double Switch::reach() const { return cutoff / std::min({metric.x, metric.y, metric.z}); }

double Switch::cutoff_for(double tolerance) const
{
  const auto above = [&](double x) { return shape.at(x, true).value > tolerance; };
  double inside = 0;
  double outside = 1;
  while (above(outside)) {
    inside = outside;
    outside *= 2;
    if (outside > 1e100) return no_cutoff;
  }
  for (double middle = (inside + outside) / 2; inside < middle && middle < outside;) {
    (above(middle) ? inside : outside) = middle;
    middle = (inside + outside) / 2;
  }
  return d0 + r0 * outside;
}

void Switch::cut(double at, bool stretch)
{
  cutoff = shape.ends_at_one() ? std::min(at, d0 + r0) : at;
  if (!stretch || cutoff == no_cutoff || cutoff < at) return;
  floor = cutoff > d0 ? shape.at((cutoff - d0) / r0, true).value : 1;
  if (!std::isfinite(floor)) throw Failure("the switching function is undefined at the cutoff");
  // Any closer, and the stretch would magnify rounding errors past the promised 1e-9.
  if (std::abs(1 - floor) < 1e-6)
    throw Failure("the switching function is still 1 at the cutoff, so it can't be stretched: "
                  "raise the cutoff or use 'stretch no'");
  gain = 1 / (1 - floor);
}

std::string Switch::words() const
{
  const std::string end = cutoff == no_cutoff ? " cutoff none" : setting("cutoff", cutoff);
  if (d0 >= cutoff) return "{1 up to" + end + "}";
  if (shape.is_of_square) return "{" + text_of(shape.formula) + end + "}";
  std::string text = switch_names[static_cast<int>(shape.kind)];
  if (shape.kind == SwitchKind::q)
    text += setting("beta", 1 / r0) + setting("middle", d0 + shape.b * r0);
  else if (metric.x != 1 || metric.y != 1 || metric.z != 1)
    text += setting("r0xyz", 1 / metric.x) + " " + format_number(1 / metric.y) + " " +
            format_number(1 / metric.z);
  else
    text += setting("r0", r0);
  if (d0 != 0) text += setting("d0", d0);
  if (shape.kind == SwitchKind::rational) text += setting("nn", shape.n) + setting("mm", shape.m);
  if (shape.kind == SwitchKind::smap) text += setting("a", shape.a) + setting("b", shape.b);
  return "{" + text + end + (floor != 0 ? " stretched}" : "}");
}

Switch Switch::step(double cutoff)
{
  Switch function;
  function.shape.kind = SwitchKind::cubic; // The cheapest, and it is never reached.
  function.d0 = function.cutoff = cutoff;
  return function;
}

Switch Switch::of_square(const Instruction *formula, double cutoff)
{
  Switch function;
  function.shape.kind = SwitchKind::custom;
  function.shape.formula = formula;
  function.shape.is_of_square = true;
  function.cutoff = cutoff;
  const Dual<double> zero{};
  function.core = interpret(formula, &zero, true).value;
  return function;
}

Switch Switch::q(double beta, double middle, double d0)
{
  Switch function;
  function.shape.kind = SwitchKind::q;
  function.shape.b = beta * (middle - d0);
  function.r0 = 1 / beta;
  function.d0 = d0;
  return function;
}

} // namespace gpucoord
