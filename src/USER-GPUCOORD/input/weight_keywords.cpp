#include "input/weight_keywords.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "input/id_list.h"
#include "ops/filter.h"

namespace gpucoord {

int add_compute(Graph &graph, const std::string &id, const FindGraph &find)
{
  if (!find) throw Failure("compute " + id + " does not exist");
  Graph source = find(id);
  // Sites that are new to the graph have no bits yet, and equal sites must compare as equal.
  for (SiteList *side : source.sides())
    for (SitePart &part : *side) part.bit = 0;
  if (const char *why = source.traits().own.why_last) throw Failure("c_" + id + ": " + why);
  return graph.add_all(source);
}

bool WeightParser::read(const std::string &key)
{
  if (key == "filter") {
    judge_ = in_.compute_id("filter's compute");
    const std::vector<std::string> names = {"lessthan", "morethan", "between"};
    filter_ = parse_count(in_, names[in_.choice(key, names)], key);
  } else if (key == "sphere") {
    region_.bound[3] = parse_count(in_, "lessthan", key);
  } else if (key == "slab") {
    read_slab();
  } else if (key == "origin") {
    read_origin();
  } else if (key == "outside") {
    region_.outside = in_.yes_or_no(key);
  } else if (key == "apply") {
    target_ = static_cast<Target>(in_.choice(key, {"sites", "neighbors", "both"}));
  } else {
    return false;
  }
  return true;
}

void WeightParser::read_slab()
{
  const std::vector<std::string> axes = {"x", "y", "z"};
  const auto next_axis = [&] {
    std::size_t axis = 0;
    while (axis < axes.size() && !in_.accept(axes[axis])) ++axis;
    return axis;
  };
  for (std::size_t axis = in_.choice("slab's axis", axes); axis < axes.size(); axis = next_axis()) {
    if (region_.bound[axis]) throw Failure("slab's axis " + axes[axis] + " is repeated");
    region_.bound[axis] = parse_count(in_, "between", "slab");
  }
}

void WeightParser::read_origin()
{
  if (in_.accept("point"))
    origin_ = parse_point(in_, "origin point");
  else
    origin_.ids = parse_id_list(in_.word("origin"), "origin");
}

void WeightParser::finish(const SiteParser &sites)
{
  if (has_region() && !in_.saw("origin")) throw Failure("'slab' and 'sphere' need 'origin'");
  for (const std::string key : {"origin", "outside"})
    if (in_.saw(key) && !has_region()) throw Failure("'" + key + "' needs 'slab' or 'sphere'");
  if (in_.saw("apply") && !has_any()) throw Failure("'apply' needs 'slab', 'sphere' or 'filter'");
  if (has_region() && id_count(origin_.ids) > 1) sites.centre(origin_, false);
}

int WeightParser::add_to(Graph &graph, int node, const FindGraph &find) const
{
  if (has_region()) node = graph.add(region_, {node, graph.add_sites({origin_})});
  if (judge_.empty()) return node;
  const int judge = add_compute(graph, judge_, find);
  if (graph.traits(judge).sites != graph.traits(node).sites)
    throw Failure("the filter's c_" + judge_ +
                  " must have the same sites as what it weights: the same group or list, "
                  "'center' and 'exclude'");
  return graph.add(Filter{filter_}, {node, judge});
}

} // namespace gpucoord
