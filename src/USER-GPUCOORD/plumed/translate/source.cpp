#include "plumed/translate/source.h"

#include "core/failure.h"
#include "input/expression.h"
#include "ops/alignment.h"
#include "ops/cluster.h"
#include "ops/frame_axes.h"
#include "ops/map_expression.h"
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
  if (vector_in_2_10 && source.oracle.is_2_10_or_later())
    values.vector = source.graph.up_to(*vector_in_2_10);
  return source.reduce(std::move(values), reductions);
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

int read_cluster_rank(PlumedSource &source, const SiteInput &nodes)
{
  const double rank = source.in.number("CLUSTER").value_or(1);
  const auto most = std::min<std::int64_t>(site_count(nodes.label->sites()), most_ranked_clusters);
  if (rank < 1 || rank > static_cast<double>(most) || rank != std::floor(rank))
    throw Failure("we take CLUSTER from 1 to " + std::to_string(most));
  return static_cast<int>(rank);
}

int add_product(Graph &graph, int first, int second)
{
  const Expression product = Expression{"x", {}} * Expression{"y", {}};
  return graph.add(MapExpression{formula_of(product, {{"x", "y"}, {}}, "x*y")},
                   {first, first, second});
}

TranslatedAction without_reductions(SiteValues values)
{
  TranslatedAction translation;
  translation.site_values = std::move(values);
  return translation;
}

TranslatedAction with_only_value(Colvar colvar, double factor)
{
  TranslatedAction translation;
  translation.values = {{"", {std::move(colvar)}, factor}};
  return translation;
}

bool reads_our_numbers(const PlumedAction &action, const Words &keys, const PlumedContext &context)
{
  for (const std::string &key : keys) {
    for (const std::string &entry : split_list(action.value(key))) {
      const auto found = context.site_values.find(entry.substr(0, entry.find('.')));
      if (found == context.site_values.end()) continue;
      const SiteValues &values = found->second;
      const bool is_reduction = entry != found->first && !values.matrix;
      if (values.serves(action.name) && !values.is_ones && !is_reduction) return true;
    }
  }
  return false;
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
  const SiteList &listed = lists[key] = sites.resolve(in.list(key).value_or(Words{}));
  return periodic ? listed : sites.in_their_images(listed);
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

const SiteValues &PlumedSource::argument(const std::string &label)
{
  const auto found = earlier_.find(label);
  if (found == earlier_.end()) throw Failure("we don't compute the values of '" + label + "'");
  const SiteValues &values = found->second;
  const std::string title = values.action + " " + label;
  if (!values.serves(action.name)) throw Failure("it takes " + title + ", " + values.problem);
  if (values.is_ones) return values;
  if (values.frame != sites.frame_number())
    throw Failure(sites.reframed_by() + " may turn the atoms between it and " + title);
  if (values.graph.traits().own.is_plain) {
    if (!values.graph.traits().periodic) throw Failure("it takes " + title + ", which has NOPBC");
    for (const SiteList *side : values.graph.sides()) require_distinct(*side);
  }
  inputs.push_back(label);
  return values;
}

int PlumedSource::vector_argument(const std::string &label)
{
  const SiteValues &values = argument(label);
  if (!values.vector) throw Failure("we have no vector for " + values.action + " " + label);
  return graph.add_all(*values.vector);
}

std::optional<Graph> PlumedSource::mask()
{
  const std::optional<std::string> label =
      oracle.is_2_10_or_later() ? in.text("MASK") : std::nullopt;
  if (!label) return {};
  return graph.up_to(vector_argument(*label));
}

int PlumedSource::masked(int node, const std::optional<Graph> &mask)
{
  if (!mask) return node;
  const Expression chosen{"select", {{"mask", {}}, {"x", {}}, number_of(0)}};
  return graph.add(MapExpression{formula_of(chosen, {{"x", "mask"}, {}}, "select(mask,x,0)")},
                   {node, node, graph.add_all(*mask)});
}

TranslatedAction PlumedSource::as_vector(int node)
{
  SiteValues values = values_of(masked(node, mask()), {node});
  values.may_be_negative = true;
  values.vector = values.graph;
  return without_reductions(std::move(values));
}

int PlumedSource::bare_sites(const std::string &key)
{
  const Words entries = PlumedKeywords(in).list(key).value_or(Words{});
  if (entries.size() != 1 || earlier_.count(entries[0]) == 0) return atoms_or_labelled(key).node;
  in.text(key);
  const SiteValues &values = argument(entries[0]);
  if (!values.vector) throw Failure("we don't know the atoms of '" + entries[0] + "'");
  return graph.add_sites(values.sites());
}

SiteList PlumedSource::sites_as_written(const SiteValues &values) const
{
  if (values.images != sites.image_number())
    throw Failure("the atoms change their images between it and " + values.action);
  return sites.in_their_images(values.sites());
}

int PlumedSource::in_frame(int node)
{
  return is_turned() ? graph.add(FrameAxes{}, {node, graph.add_sites(sites.frames().axes())})
                     : node;
}

void PlumedSource::complete(SiteValues &values) const
{
  values.frame = sites.frame_number();
  values.is_averaged =
      action.name == "LOCAL_AVERAGE" ||
      (!action.has({"SPECIES"}) && !inputs.empty() && earlier_.at(inputs.front()).is_averaged);
  values.images = inputs.empty() ? sites.image_number() : earlier_.at(inputs.front()).images;
  for (const char *key : {"SPECIES", "SPECIESA", "ATOMS", "GROUP", "GROUPA"})
    if (lists.count(key) != 0) values.list = {action.label, key};
  if (values.list.label.empty() && !inputs.empty()) values.list = earlier_.at(inputs.front()).list;
}

SiteInput PlumedSource::add_label(const std::string &label, const Words &actions)
{
  const SiteValues &values = argument(label);
  const std::string title = values.action + " " + label;
  const bool is_of_pairs = values.link_cutoff != 0 || values.matrix || values.is_ones;
  const bool has_values = !is_of_pairs && values.action != "MOLECULES";
  if (actions.empty() ? !has_values : !is_among(values.action, actions))
    throw Failure("we don't take " + title + " as its input");
  const bool is_other_in_2_10 = values.weights != Weights::none ||
                                starts_with(values.action, "LOCAL_Q") ||
                                is_among(values.action, {"FCCUBIC", "SIMPLECUBIC", "TETRAHEDRAL"});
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
  if (graph.traits(node).has_axes && is_turned())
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
  if (const std::optional<Graph> chosen = mask()) {
    values.graph = graph.up_to(masked(graph.add_all(values.graph), chosen));
    if (values.vector) values.vector = graph.up_to(masked(graph.add_all(*values.vector), chosen));
  }
  if (oracle.is_2_10_or_later() && !values.vector && values.weights == Weights::none &&
      values.problem.empty())
    values.vector = values.graph;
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
