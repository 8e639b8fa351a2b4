#include "input/weight_keywords.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "input/id_list.h"

namespace gpucoord {

int add_compute(Chain &chain, const std::string &id, const FindField &find)
{
  if (!find) throw Failure("compute " + id + " does not exist");
  Field field = find(id);
  // Sites that are new to the chain have no bits yet, and equal sites must compare as equal.
  for (SiteList *side : field.sides())
    for (SitePart &part : *side) part.bit = 0;
  try {
    return field.add_to(chain);
  } catch (const Failure &failure) {
    throw Failure("c_" + id + ": " + failure.what());
  }
}

bool WeightParser::read(const std::string &key)
{
  using Kind = Reduction::Kind;
  if (key == "filter") {
    judge_ = in_.compute_id("filter's compute");
    const Kind kinds[] = {Kind::lessthan, Kind::morethan, Kind::between};
    filter_ = parse_count(in_, kinds[in_.choice(key, {"lessthan", "morethan", "between"})], key);
  } else if (key == "sphere") {
    region_.bound[3] = parse_count(in_, Kind::lessthan, key);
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
    region_.bound[axis] = parse_count(in_, Reduction::Kind::between, "slab");
  }
}

void WeightParser::read_origin()
{
  region_.origin = {SitePart{}};
  if (in_.accept("point"))
    region_.origin[0] = parse_point(in_, "origin point");
  else
    region_.origin[0].ids = parse_id_list(in_.word("origin"), "origin");
}

void WeightParser::finish(const SiteParser &sites)
{
  if (has_region() && !in_.saw("origin")) throw Failure("'slab' and 'sphere' need 'origin'");
  for (const std::string key : {"origin", "outside"})
    if (in_.saw(key) && !has_region()) throw Failure("'" + key + "' needs 'slab' or 'sphere'");
  if (in_.saw("apply") && !has_any()) throw Failure("'apply' needs 'slab', 'sphere' or 'filter'");
  if (has_region() && id_count(region_.origin[0].ids) > 1) sites.centre(region_.origin[0], false);
}

int WeightParser::add_to(Chain &chain, int quantity, const FindField &find) const
{
  if (has_region()) quantity = chain.add({quantity, region_});
  if (judge_.empty()) return quantity;
  const int judge = add_compute(chain, judge_, find);
  if (chain.start_of(judge) != chain.start_of(quantity))
    throw Failure("the filter's c_" + judge_ +
                  " must have the same sites as what it weights: the same group or list, "
                  "'center' and 'exclude'");
  return chain.add({quantity, Filter{judge, filter_}});
}

} // namespace gpucoord
