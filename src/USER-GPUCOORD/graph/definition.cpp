#include "graph/definition.h"

#include "core/failure.h"

#include <map>

namespace gpucoord {
namespace {

std::string words_for(const SiteList &sites)
{
  std::map<std::string, std::int64_t> counts;
  for (const SitePart &part : sites) {
    if (part.kind == SitePart::Kind::atoms)
      counts["atom"] += id_count(part.ids);
    else if (part.kind == SitePart::Kind::point)
      ++counts[part.construction ? "moving point" : "point"];
    else
      ++counts[part.equal_weights ? "geometric centre" : "mass centre"];
  }
  if (counts.size() == 1 && counts.count("atom") != 0 && counts["atom"] == 1)
    return "atom " + std::to_string(sites[0].ids[0].first);
  std::string text;
  for (const auto &[kind, count] : counts)
    text += (text.empty() ? "" : " and ") + std::to_string(count) + " " + kind +
            (count == 1 ? "" : "s");
  return text;
}

std::string name_of(int node) { return "[" + std::to_string(node + 1) + "]"; }

// A plain sum has its sites in its own words. Other graphs name their nodes [1], [2] and so on.
std::string words_for(const Graph &graph, int node, bool names_inputs)
{
  if (graph.traits(node).own.is_sites) return words_for(graph.sites_of(node).list);
  InputNames inputs;
  for (const int input : graph.inputs(node))
    inputs.push_back(names_inputs ? name_of(input) : words_for(graph, input, true));
  return graph.words(node, inputs);
}

} // namespace

std::string definition_of(const Colvar &colvar)
{
  const Graph &graph = colvar.graph;
  std::string text = colvar.reduction.words() + " of ";
  if (colvar.is_plain()) {
    const bool by_site = !colvar.reduction.is("sum") && !colvar.traits().own.is_length;
    return text + (by_site ? "each site's sum of " : "") + words_for(graph, graph.last(), false);
  }
  text += name_of(graph.last()) + ", where";
  for (int k = 0; k < graph.size(); ++k)
    text += (k == 0 ? " " : "; ") + name_of(k) + " is " + words_for(graph, k, true);
  return text;
}

} // namespace gpucoord
