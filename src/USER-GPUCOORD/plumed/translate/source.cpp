#include "plumed/translate/source.h"

#include "core/failure.h"
#include "ops/alignment.h"
#include "ops/presence.h"
#include "plumed/translate/reductions.h"

#include <algorithm>

namespace gpucoord {
namespace {

using Weights = SiteValues::Weights;

bool is_among(const std::string &word, const Words &words)
{
  return std::count(words.begin(), words.end(), word) != 0;
}

void require_distinct(const SiteList &sites)
{
  std::vector<std::int64_t> ids;
  std::set<SitePart> virtual_atoms;
  for (const SitePart &part : sites) {
    if (part.kind == SitePart::Kind::atoms)
      for_each_id(part.ids, [&](std::int64_t id) { ids.push_back(id); });
    else if (!virtual_atoms.insert(part).second)
      throw Failure("a list has the same virtual atom twice");
  }
  std::sort(ids.begin(), ids.end());
  if (const auto twice = std::adjacent_find(ids.begin(), ids.end()); twice != ids.end())
    throw Failure("a list has atom " + std::to_string(*twice) + " twice");
}

void require_same_meaning(const NamedReduction &named, const SiteValues &values)
{

  const Reduction &reduction = named.reduction;

  if (values.may_be_negative) require_same_below_zero(reduction);
  const bool of_cluster = values.action == "CLUSTER_PROPERTIES";
  const bool weighted = values.weights != Weights::none;
  if (weighted && (reduction.is("min") || reduction.is("softmax")))
    throw Failure("PLUMED has no MIN or MAX of sites with weights");
  const bool counts_zeros =
      reduction.is("lowest") || (reduction.is("highest") && values.may_be_negative);
  if (reduction.is("moment") ? weighted || of_cluster : counts_zeros && weighted && !of_cluster)
    throw Failure("PLUMED's " + named.component + " counts a zero for each site that is left out");
}

} // namespace

TranslatedAction BondSumEnding::operator()(PlumedSource &source, int node,
                                           const SiteInput &centres) const
{
  const bool is_smooth = centres.weights() == Weights::smooth;
  if (is_smooth) node = source.graph.add(Presence{scales}, {node});
  SiteValues values = source.values_of(node, centres);
  if (is_smooth) values.weights = Weights::presence;
  values.may_be_negative = may_be_negative;
  return source.reduce(std::move(values), reductions);
}

void merge_coinciding(SiteList &sites)
{
  for (SitePart &part : sites) {
    part.instance = 0;
    if (part.kind != SitePart::Kind::centre || id_count(part.ids) != 1) continue;
    SitePart atom;
    atom.ids = part.ids;
    part = atom;
  }
}

PlumedSource::PlumedSource(const PlumedAction &action, const PlumedContext &context)
    : action(action), in(action, context.oracle, context.replica), sites(context.sites),
      oracle(context.oracle), earlier_(context.site_values)
{
}

SiteList PlumedSource::list(const std::string &key, bool periodic)
{
  PlumedKeywords(in).required_text(key);
  return lists[key] = sites.resolve(in.list(key).value_or(Words{}), periodic);
}

Sides PlumedSource::sides(const std::string &single, const std::string &first,
                          const std::string &second)
{
  Sides made;
  made.pairing.periodic = !in.flag("NOPBC");
  const auto has = [&](const std::string &key) { return !action.value(key).empty(); };
  if (single != first && has(first) != has(second))
    throw Failure("we take " + first + " and " + second + " only together");
  made.side[0] = list(has(first) ? first : single, made.pairing.periodic);
  if (has(second)) made.side[1] = list(second, made.pairing.periodic);
  return made;
}

bool PlumedSource::takes_labels() const
{
  PlumedKeywords copy = in;
  for (const char *key : {"SPECIES", "SPECIESA", "SPECIESB"})
    for (const std::string &entry : copy.list(key).value_or(Words{}))
      if (earlier_.count(entry) != 0) return true;
  return false;
}

SiteInput PlumedSource::add_label(const std::string &label, const Words &actions)
{
  const auto found = earlier_.find(label);
  if (found == earlier_.end()) throw Failure("we don't compute the values of '" + label + "'");
  const SiteValues &values = found->second;
  const std::string title = values.action + " " + label;
  if (!values.problem.empty()) throw Failure("it takes " + title + ", " + values.problem);
  if (actions.empty() ? values.link_cutoff != 0 : !is_among(values.action, actions))
    throw Failure("we don't take " + title + " as its input");
  if (!sites.reframed_by().empty())
    throw Failure(sites.reframed_by() + " may turn the atoms between it and " + title);
  if (values.graph.traits().own.is_plain) {
    if (!values.graph.traits().periodic) throw Failure("it takes " + title + ", which has NOPBC");
    for (const SiteList *side : values.graph.sides()) require_distinct(*side);
  }
  inputs.push_back(label);
  const bool is_other_in_2_10 = values.weights != Weights::none || values.action == "FCCUBIC" ||
                                starts_with(values.action, "LOCAL_Q");
  if (is_other_in_2_10) leave_to_2_10("the label of " + title + " stands for other numbers");
  return {graph.add_all(values.graph), &values};
}

SiteInput PlumedSource::labelled(const std::string &key, const Words &actions)
{
  const Words entries = in.list(key).value_or(Words{});
  if (entries.size() != 1) throw Failure("we take it only with one label in " + key);
  return add_label(entries[0], actions);
}

SiteInput PlumedSource::atoms_or_labelled(const std::string &key)
{
  const Words entries = PlumedKeywords(in).list(key).value_or(Words{});
  if (std::any_of(entries.begin(), entries.end(),
                  [&](const std::string &entry) { return earlier_.count(entry) != 0; }))
    return labelled(key);
  SiteList atoms = list(key, true);
  merge_coinciding(atoms);
  require_distinct(atoms);
  return {graph.add_sites(std::move(atoms))};
}

Species PlumedSource::species()
{
  if (action.value("SPECIESA").empty()) {
    const SiteInput both = atoms_or_labelled("SPECIES");
    return {both, both};
  }
  const SiteInput centres = atoms_or_labelled("SPECIESA");
  return {centres, atoms_or_labelled("SPECIESB")};
}

int PlumedSource::without_values(const SiteInput &input) const
{
  return input.weights() == Weights::none ? graph.traits(input.node).sites : input.node;
}

void PlumedSource::leave_to_2_10(const std::string &difference) const
{
  if (oracle.is_2_10_or_later())
    throw Failure("we compute it only as PLUMED 2.9 does, and in 2.10 " + difference);
}

Words PlumedSource::reduction_keywords(Words order_in_2_9) const
{
  if (!oracle.is_2_10_or_later()) return order_in_2_9;
  return {"MOMENTS", "LESS_THAN", "MORE_THAN", "ALT_MIN", "MIN",       "MAX",   "HIGHEST",
          "LOWEST",  "SUM",       "MEAN",      "BETWEEN", "HISTOGRAM", "VMEAN", "VSUM"};
}

SiteValues PlumedSource::values_of(int node, const SiteInput &centres) const
{
  if (graph.traits(node).has_axes && !sites.reframed_by().empty())
    throw Failure("it depends on how " + sites.reframed_by() + " has turned the atoms");
  SiteValues values;
  values.action = action.name;
  values.graph = graph.up_to(node);
  values.weights = centres.weights();
  values.may_be_negative = centres.label != nullptr && centres.label->may_be_negative;
  return values;
}

TranslatedAction PlumedSource::reduce(SiteValues values, const Words &order_in_2_9)
{
  TranslatedAction translation;
  for (const NamedReduction &named :
       translate_reductions(in, reduction_keywords(order_in_2_9), 1, oracle)) {
    require_same_meaning(named, values);
    Colvar colvar{values.graph, named.reduction};
    if (named.of_vectors) colvar.graph.add(Alignment{}, {colvar.graph.last()});
    translation.values.push_back({named.component, {colvar}});
  }
  translation.site_values = std::move(values);
  return translation;
}

} // namespace gpucoord
