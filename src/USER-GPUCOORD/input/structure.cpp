#include "input/structure.h"

#include "input/expression.h"

namespace gpucoord {

namespace {

int checked_points(double points)
{
  if (!(points >= 2) || points > PairEntropy::most_bins || points != std::floor(points))
    throw Failure("a histogram must have from 2 to " + std::to_string(PairEntropy::most_bins) +
                  " points, not " + format_number(points));
  return static_cast<int>(points);
}

} // namespace

PairHistogram radial_histogram(double radius, double sigma, std::optional<double> points,
                               double sigmas)
{
  if (!(radius > 0) || !(sigma > 0)) throw Failure("its radius and its sigma must be positive");
  const int count = checked_points(points.value_or(std::ceil(radius / sigma) + 1));
  return {HistogramAxis::between(0, radius, count, sigma, sigmas), radius + sigmas * sigma};
}

HistogramAxis cosine_axis(double sigma, std::optional<double> points, bool ignores_sign)
{
  if (!(sigma > 0)) throw Failure("the cosine's sigma must be positive");
  const double first = ignores_sign ? 0 : -1;
  const int count = checked_points(points.value_or(std::ceil((1 - first) / sigma) + 1));
  return HistogramAxis::between(first, 1, count, sigma, sigmas_of_orientations);
}

Switch debye_function(double wave_number, double cutoff)
{
  const Expression r{"r", {}};
  const double window = M_PI / cutoff;
  const Expression term = call("sin", wave_number * r) * call("sin", window * r) /
                          (wave_number * window * Expression{"r2", {}});
  const std::string text =
      "sinc(" + format_number(wave_number) + " r) sinc(pi r/" + format_number(cutoff) + ")";
  return Switch::of_square(formula_of(term, names_of_distance(), text), cutoff);
}

} // namespace gpucoord
