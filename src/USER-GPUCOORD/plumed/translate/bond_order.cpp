// COORDINATIONNUMBER, Steinhardt's parameters with their local forms, and FCCUBIC.
#include "core/failure.h"
#include "plumed/translate/order.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

using Weights = SiteValues::Weights;

// Q6 and LOCAL_Q6 both end in it.
int degree_of(const PlumedAction &action) { return action.name.back() - '0'; }

Species labelled_species(PlumedSource &source)
{
  const Species species = source.species();
  if (species.centres.label == nullptr || species.neighbors.label == nullptr)
    throw Failure("its sites and their neighbours must be given by labels of other actions");
  if (species.centres.label != species.neighbors.label)
    source.leave_to_2_10("a site's own value is not that of SPECIESA");
  return species;
}

} // namespace

TranslatedAction BondSumEnding::operator()(PlumedSource &source, int quantity,
                                           const SiteInput &centres) const
{
  const bool is_smooth = centres.weights() == Weights::smooth;
  if (is_smooth) quantity = source.chain.add({quantity, Presence{scales}});
  SiteValues values = source.values_of(quantity, centres);
  if (is_smooth) values.weights = Weights::presence;
  values.may_be_negative = may_be_negative;
  return source.reduce(std::move(values), reductions);
}

TranslatedAction coordination_numbers(PlumedSource &source)
{
  const BondSumEnding end{true};
  if (source.takes_labels()) {
    const auto [centres, neighbors] = source.species();
    const int count = source.chain.add_coordination(
        source.without_values(centres), source.without_values(neighbors),
        translate_action_switch(source.in, source.oracle));
    return end(source, count, centres);
  }
  SiteValues values;
  values.action = source.action.name;
  values.field = source.field("SPECIES", "SPECIESA", "SPECIESB");
  for (SiteList &side : values.field.side) merge_coinciding(side);
  values.field.function = translate_action_switch(source.in, source.oracle);
  return source.reduce(std::move(values), end.reductions);
}

TranslatedAction steinhardt(PlumedSource &source)
{
  const auto [centres, neighbors] = source.species();
  SwitchDefaults defaults;
  if (!source.oracle.is_2_10_or_later()) defaults.nn = 12;
  const Switch function = translate_action_switch(source.in, source.oracle, defaults);
  const int degree = degree_of(source.action);
  // PLUMED leaves out Steinhardt's factor of sqrt(4 pi / (2l + 1)).
  const double scale = std::sqrt((2 * degree + 1) / (4 * M_PI));
  const int harmonics = source.chain.add_steinhardt(
      source.without_values(centres), source.without_values(neighbors), function, degree, scale);
  const BondSumEnding end{false,
                          false,
                          {"MEAN", "LESS_THAN", "MORE_THAN", "VMEAN", "BETWEEN", "HISTOGRAM",
                           "MOMENTS", "MIN", "ALT_MIN", "LOWEST", "HIGHEST"}};
  return end(source, harmonics, centres);
}

TranslatedAction local_steinhardt(PlumedSource &source)
{
  const auto [centres, neighbors] = labelled_species(source);
  if (source.action.has({"SPECIESA"})) source.leave_to_2_10("SPECIESB is scaled by SPECIESA");
  const std::string wanted = "Q" + std::to_string(degree_of(source.action));
  if (centres.label->action != wanted || neighbors.label->action != wanted)
    throw Failure("we take it only directly of " + wanted);
  const int dots = source.chain.add_local_dot(centres.quantity, neighbors.quantity,
                                              translate_action_switch(source.in, source.oracle));
  const BondSumEnding end{false,
                          true,
                          {"MEAN", "MORE_THAN", "LESS_THAN", "MIN", "BETWEEN", "HISTOGRAM",
                           "MOMENTS", "LOWEST", "HIGHEST"}};
  return end(source, dots, centres);
}

TranslatedAction local_average(PlumedSource &source)
{
  const auto [centres, neighbors] = labelled_species(source);
  if (centres.weights() == Weights::smooth || neighbors.weights() == Weights::smooth)
    throw Failure("PLUMED's average of sites with weights isn't divided by those weights");
  if (centres.label->action == "LOCAL_AVERAGE" && source.chain.vector_width(centres.quantity) != 0)
    source.leave_to_2_10("a second average is of the vectors' lengths");
  const int average = source.chain.add_local_average(
      centres.quantity, neighbors.quantity, translate_action_switch(source.in, source.oracle));
  const BondSumEnding end{
      false,
      centres.label->may_be_negative || neighbors.label->may_be_negative,
      {"MEAN", "MORE_THAN", "LESS_THAN", "BETWEEN", "HISTOGRAM", "MOMENTS", "VMEAN", "VSUM"}};
  return end(source, average, centres);
}

TranslatedAction cubic_harmonic(PlumedSource &source)
{
  const auto [centres, neighbors] = source.species();
  PlumedKeywords &in = source.in;
  const Vec3d angles{in.number("PHI").value_or(0), in.number("THETA").value_or(0),
                     in.number("PSI").value_or(0)};
  if (norm2(angles) != 0) source.leave_to_2_10("PHI, THETA and PSI may have no effect");
  const bool is_sum = in.flag("UNORMALIZED");
  const double alpha = in.number("ALPHA").value_or(3);
  if (alpha < 0) throw Failure("we take no negative ALPHA");
  const int harmonic = source.chain.add_cubic_harmonic(
      source.without_values(centres), source.without_values(neighbors),
      translate_action_switch(in, source.oracle), CubicHarmonic(alpha, angles, !is_sum));
  return BondSumEnding{is_sum, true}(source, harmonic, centres);
}

} // namespace gpucoord
