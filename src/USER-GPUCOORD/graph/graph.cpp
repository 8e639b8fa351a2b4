#include "graph/graph.h"

#include <algorithm>
#include <set>

namespace gpucoord {
namespace {

template <class Side, class Entries> std::vector<Side *> sides_of(Entries &entries)
{
  std::vector<Side *> sides;
  for (auto &entry : entries)
    if (!entry.operation) sides.push_back(&entry.sites.list);
  return sides;
}

} // namespace

// Of nothing that sides() lets a caller change.
std::size_t Graph::Entry::hash() const
{
  std::size_t sum = variant;
  const auto mix = [&](const auto &value) {
    sum = sum * 1000003 + std::hash<std::decay_t<decltype(value)>>{}(value);
  };
  for (const int input : inputs) mix(input);
  for (const SitePart &part : sites.list) {
    mix(part.group);
    mix(part.instance);
    mix(part.step);
    mix(part.point.x + 3 * part.point.y + 7 * part.point.z);
    for (const IdRange &range : part.ids) mix(range.first + 3 * range.last());
  }
  return sum;
}

bool Graph::Entry::equals(const Entry &other) const
{
  if (inputs != other.inputs || variant != other.variant) return false;
  if (operation) return operation->equals(*other.operation);
  return sites.excludes_molecules == other.sites.excludes_molecules &&
         !(sites.list < other.sites.list) && !(other.sites.list < sites.list);
}

Traits Graph::traits_of(const Entry &entry) const
{
  Traits made;
  if (!entry.operation) {
    made.sites = size();
    made.excludes_molecules = entry.sites.excludes_molecules;
    made.own.is_sites = true;
    return made;
  }
  made = traits(entry.inputs.at(0));
  made.own = {};
  InputTraits inputs;
  for (const int number : entry.inputs) {
    const Traits &input = inputs.emplace_back(nodes_.at(number).traits);
    if (input.own.why_last != nullptr) throw Failure(input.own.why_last);
    made.cutoff = std::max(made.cutoff, input.cutoff);
    made.bond_reach = std::max(made.bond_reach, input.bond_reach);
    made.has_axes = made.has_axes || input.has_axes;
    made.has_formula = made.has_formula || input.has_formula;
    made.needs_ids = made.needs_ids || input.needs_ids;
  }
  entry.operation->describe(made, inputs);
  return made;
}

int Graph::insert(Entry entry)
{
  const std::size_t hash = entry.hash();
  for (auto [old, end] = by_hash_.equal_range(hash); old != end; ++old)
    if (nodes_[old->second].equals(entry)) return old->second;
  entry.traits = traits_of(entry);
  nodes_.push_back(std::move(entry));
  by_hash_.emplace(hash, last());
  return last();
}

int Graph::add_sites(SiteList list, bool excludes_molecules)
{
  return insert({nullptr, {std::move(list), excludes_molecules}, {}});
}

int Graph::add_nodes(const Graph &other, const std::vector<int> &nodes, int last_variant,
                     int earlier_variant)
{
  if (count_of(nodes) > most_nodes_of_colvar)
    throw Failure("an order parameter can be made of at most " +
                  std::to_string(most_nodes_of_colvar) + " quantities");
  std::vector<int> number(other.size());
  for (const int k : nodes) {
    Entry copy = other.nodes_[k];
    for (int &input : copy.inputs) input = number[input];
    copy.variant = k == nodes.back() ? last_variant : earlier_variant;
    number[k] = insert(std::move(copy));
  }
  return number[nodes.back()];
}

int Graph::add_all(const Graph &other, int last_variant, int earlier_variant)
{
  return add_nodes(other, other.ancestry({other.last()}), last_variant, earlier_variant);
}

Graph Graph::up_to(int node) const
{
  Graph part;
  part.add_nodes(*this, ancestry({node}), 0, 0);
  return part;
}

std::vector<int> Graph::ancestry(std::vector<int> nodes) const
{
  std::set<int> found;
  while (!nodes.empty()) {
    const int node = nodes.back();
    nodes.pop_back();
    if (found.insert(node).second)
      nodes.insert(nodes.end(), inputs(node).begin(), inputs(node).end());
  }
  return {found.begin(), found.end()};
}

std::vector<const SiteList *> Graph::sides() const { return sides_of<const SiteList>(nodes_); }
std::vector<SiteList *> Graph::sides() { return sides_of<SiteList>(nodes_); }

std::unique_ptr<Node> Graph::make_node(const NodeSetup &setup) const
{
  const Entry &entry = nodes_[setup.number];
  if (entry.operation) return entry.operation->make_node(setup);
  auto node = std::make_unique<Node>(setup);
  node->parts = setup.work.neighborhood.add_side(entry.sites.list);
  node->excludes_molecules = entry.sites.excludes_molecules;
  if (node->excludes_molecules) setup.work.neighborhood.membership().need_molecules();
  return node;
}

} // namespace gpucoord
