// The actions that choose among another's sites: regions and filters.
#include "core/failure.h"
#include "gpucoord_translators.h"
#include "graph/reductions.h"
#include "ops/filter.h"
#include "ops/recast.h"
#include "ops/region.h"
#include "plumed/translate/reductions.h"
#include "plumed/translate/switch.h"

namespace gpucoord {
namespace {

using Weights = SiteValues::Weights;

Reduction threshold(std::string_view name, const Switch &function)
{
  Reduction bound = reduction_named(name);
  bound.threshold = function;
  return bound;
}

void read_slabs(PlumedSource &source, bool triangular, Region &region)
{
  const double unit = source.oracle.length_unit();
  const double width = source.in.required_number("SIGMA") * unit;
  if (width <= 0) throw Failure("SIGMA must be positive");
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "XYZ"[axis]);
    const double lower = source.in.number(name + "LOWER").value_or(0) * unit;
    const double upper = source.in.number(name + "UPPER").value_or(0) * unit;
    if (lower == 0 && upper == 0) continue;
    if (lower >= upper) throw Failure(name + "LOWER must be below " + name + "UPPER");
    Reduction &bound = region.bound[axis].emplace(reduction_named("between"));
    bound.window = {lower, upper, width, triangular};
  }
  if (!region.bound[0] && !region.bound[1] && !region.bound[2])
    throw Failure("it has no bound on x, y or z");
}

void read_cylinder(PlumedSource &source, bool triangular, Region &region)
{
  const std::string direction = source.in.required_text("DIRECTION");
  if (direction != "X" && direction != "Y" && direction != "Z")
    throw Failure("DIRECTION must be X, Y or Z");
  const int axis = direction[0] - 'X';
  region.span -= unit_vector(axis);
  const double unit = source.oracle.length_unit();
  const double lower = source.in.number("LOWER").value_or(0) * unit;
  const double upper = source.in.number("UPPER").value_or(0) * unit;
  const double width = source.in.number("SIGMA").value_or(0) * unit;
  if (lower == 0 && upper == 0) return;
  if (lower >= upper || width <= 0) throw Failure("LOWER must be below UPPER, and SIGMA positive");
  region.bound[axis].emplace(reduction_named("between")).window = {lower, upper, width, triangular};
}

Reduction read_filter_bound(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  if (source.action.name != "MFILTER_BETWEEN") {
    SwitchDefaults defaults;
    defaults.is_of_length = false;
    return threshold(source.action.name == "MFILTER_MORE" ? "morethan" : "lessthan",
                     translate_action_switch(in, source.oracle, defaults));
  }
  if (const auto bead = in.text("BEAD")) return translate_window(*bead, source.oracle);
  const auto word = [](const char *key, double value) {
    return key + exact_text(with_six_digits(value));
  };
  return translate_window("GAUSSIAN" + word(" LOWER=", in.required_number("LOWER")) +
                              word(" UPPER=", in.required_number("UPPER")) +
                              word(" SMEAR=", in.number("SMEAR").value_or(0.5)),
                          source.oracle);
}

TranslatedAction density(PlumedSource &source)
{
  if (source.takes_labels()) throw Failure("we take it only of a list of atoms");
  const SiteInput atoms = source.atoms_or_labelled("SPECIES");
  return without_reductions(source.values_of(atoms.node, atoms));
}

TranslatedAction region(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  const bool is_of_atoms = source.action.value("DATA").empty() && source.oracle.is_2_10_or_later();
  const SiteInput data =
      is_of_atoms ? SiteInput{source.bare_sites("ATOMS")} : source.labelled("DATA");
  Region region;
  const std::string other_key = source.action.name == "AROUND" ? "ORIGIN" : "CENTER";
  SiteList origin = source.list(source.action.value(other_key).empty() ? "ATOM" : other_key, true);
  if (site_count(origin) != 1) throw Failure("ATOM must be one atom");
  merge_coinciding(origin);
  region.outside = in.flag("OUTSIDE");
  const std::string kernel = in.text("KERNEL").value_or("gaussian");
  if (kernel != "gaussian" && kernel != "triangular")
    throw Failure("KERNEL must be gaussian or triangular");
  if (source.action.name == "AROUND")
    read_slabs(source, kernel == "triangular", region);
  else
    region.bound[3] =
        threshold("lessthan", translate_switch(in.required_text("RADIUS"),
                                               source.oracle.length_unit(), source.oracle));
  if (source.action.name == "INCYLINDER") read_cylinder(source, kernel == "triangular", region);
  std::vector<int> inputs = {data.node, source.graph.add_sites(origin)};
  if (source.is_turned() && !region.is_sphere())
    inputs.push_back(source.in_frame(source.graph.traits(data.node).sites));
  const int inside = source.graph.add(region, inputs);
  if (is_of_atoms) {
    if (site_count(source.graph.sites_of(inside).list) == 1) throw Failure("it has only one atom");
    if (!in.flag("SUM")) return source.as_vector(source.graph.add(WeightsAsValues{}, {inside}));
    TranslatedAction count = with_only_value({source.graph.up_to(inside)});
    count.is_shortcut = true;
    return count;
  }
  SiteValues values = source.values_of(inside, data);
  values.weights = Weights::smooth;
  if (data.label->action != "DENSITY")
    return source.reduce(std::move(values), {"VMEAN", "MEAN", "LESS_THAN", "MORE_THAN", "BETWEEN",
                                             "HISTOGRAM", "SUM"});
  source.leave_to_2_10("a region of a DENSITY is a vector, and not its sum");
  TranslatedAction translation = without_reductions(values);
  translation.values = {{"", {Colvar{values.graph}}}};
  return translation;
}

TranslatedAction filter(PlumedSource &source)
{
  const SiteInput data = source.labelled("DATA");
  if (data.label->action == "DENSITY") throw Failure("a DENSITY has no values to filter");
  source.leave_to_2_10("a filter gives only its weights");
  const Reduction bound = read_filter_bound(source);
  if (data.label->may_be_negative) require_same_below_zero(bound);
  SiteValues values =
      source.values_of(source.graph.add(Filter{bound}, {data.node, data.node}), data);
  values.weights = Weights::smooth;
  return source.reduce(std::move(values),
                       {"VMEAN", "MEAN", "MOMENTS", "MIN", "MAX", "ALT_MIN", "LOWEST", "HIGHEST"});
}

} // namespace

Translators actions::selections()
{
  return {{{"DENSITY"}, density, false},
          {{"AROUND", "INCYLINDER", "INSPHERE"}, region, false},
          {{"MFILTER_BETWEEN", "MFILTER_LESS", "MFILTER_MORE"}, filter, false}};
}

} // namespace gpucoord
