#include "input/structure_keywords.h"

#include "graph/reductions.h"
#include "input/expression.h"
#include "input/structure.h"
#include "ops/alignment.h"
#include "ops/coordination.h"
#include "ops/map_expression.h"
#include "ops/plane_wave.h"

namespace gpucoord {

namespace {

void refuse_weights(const Arguments &in, const std::string &since)
{
  for (const std::string key : {"reduce", "filter", "slab", "sphere"})
    if (in.saw(key)) throw Failure(since + ", so it takes no '" + key + "'");
}

// As compute entropy/atom has it: the points are one sigma apart, and pairs end at the radius.
PairHistogram local_histogram(double radius, double sigma)
{
  PairHistogram histogram = radial_histogram(radius, sigma, std::floor(radius / sigma) + 1, 0);
  histogram.distance.spacing = sigma;
  histogram.distance.reach = static_cast<int>(sigmas_of_entropy);
  return histogram;
}

Colvar parse_debye(SharedParser &shared, Arguments &in)
{
  const double wave_number = in.positive("the wave number");
  double cutoff = 0;
  shared.read_all([&](const std::string &key) {
    if (key == "cutoff") cutoff = in.positive(key);
    return key == "cutoff";
  });
  if (!in.saw("cutoff")) throw Failure("keyword 'cutoff' is required");
  const int sites = shared.add_sites();
  const int sum = shared.graph.add(Coordination{debye_function(wave_number, cutoff)},
                                   {sites, shared.add_neighbors()});
  const MapExpression with_itself{
      formula_of(number_of(1) + Expression{"x", {}}, {{"x"}, {}}, "1+x")};
  return shared.colvar_of(shared.weigh_sites(shared.graph.add(with_itself, {sites, sum})));
}

Colvar parse_wave(SharedParser &shared, Arguments &in)
{
  constexpr int most_periods = 1000000;
  const std::string since = "a wave has one value for all sites";
  PlaneWave wave{};
  for (int &periods : wave.periods)
    periods = in.integer("the vector's index", -most_periods, most_periods);
  if (wave.periods == std::array<int, 3>{}) throw Failure("the vector must not be 0 0 0");
  shared.read_all([&](const std::string &key) {
    SharedParser::refuse_neighbors(key, since);
    return false;
  });
  refuse_weights(in, since);
  const int sites = shared.add_sites();
  if (shared.graph.traits(sites).has_weights) throw Failure(since + ", so they can't have weights");
  return shared.colvar_of(shared.graph.add(Alignment{}, {shared.graph.add(wave, {sites})}));
}

} // namespace

Colvar parse_entropy(const std::string &group, Arguments in, const FindGraph &find)
{
  SharedParser shared(in, group, find);
  shared.reduction = reduction_named("mean");
  PairEntropy entropy;
  double radius = 0, sigma = 0, cosine_sigma = 0;
  std::optional<double> points, cosine_points;
  bool ignores_sign = false;
  shared.read_all([&](const std::string &key) {
    SharedParser::refuse_neighbors(key, "a pair entropy is of sites of one kind");
    if (key == "radius")
      radius = in.positive(key);
    else if (key == "sigma")
      sigma = in.positive(key);
    else if (key == "points")
      points = in.integer(key, 2, PairEntropy::most_bins);
    else if (key == "density")
      entropy.density = in.positive(key);
    else if (key == "local")
      entropy.is_local = in.yes_or_no(key);
    else if (key == "cossigma")
      cosine_sigma = in.positive(key);
    else if (key == "cospoints")
      cosine_points = in.integer(key, 2, PairEntropy::most_bins);
    else if (key == "updown")
      ignores_sign = in.yes_or_no(key);
    else
      return shared.read_axis(key);
    return true;
  });
  const bool has_axes = in.saw("axis");
  for (const std::string key : {"radius", "sigma"})
    if (!in.saw(key)) throw Failure("keyword '" + key + "' is required");
  for (const std::string key : {"cossigma", "cospoints", "updown"})
    if (in.saw(key) && !has_axes) throw Failure("'" + key + "' needs 'axis'");
  if (has_axes && !in.saw("cossigma")) throw Failure("'axis' needs 'cossigma'");
  if (entropy.is_local && points)
    throw Failure("with 'local yes' the points are one sigma apart, so 'points' can't be given");
  if (!entropy.is_local) refuse_weights(in, "without 'local yes' there is one value for all sites");

  const double sigmas = has_axes ? sigmas_of_orientations : sigmas_of_entropy;
  entropy.histogram = entropy.is_local ? local_histogram(radius, sigma)
                                       : radial_histogram(radius, sigma, points, sigmas);
  int sites = shared.add_sites();
  if (has_axes) {
    entropy.histogram.cosine = cosine_axis(cosine_sigma, cosine_points, ignores_sign);
    sites = shared.add_axes(sites, "an orientational entropy");
  }
  return shared.colvar_of(shared.weigh_sites(shared.graph.add(entropy, {sites})));
}

Colvar parse_structure(const std::string &group, Arguments in, const FindGraph &find)
{
  SharedParser shared(in, group, find);
  shared.reduction = reduction_named("mean");
  const bool is_debye = in.choice("the kind", {"debye", "vector"}) == 0;
  return is_debye ? parse_debye(shared, in) : parse_wave(shared, in);
}

} // namespace gpucoord
