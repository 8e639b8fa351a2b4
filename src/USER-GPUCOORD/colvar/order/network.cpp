#include "colvar/order/network.h"

namespace gpucoord {
namespace {

std::unique_ptr<Node> make_node(Workspace &work, const Nodes & /*nodes*/, int /*source*/,
                                const PlainSites &plain)
{
  auto node = std::make_unique<Node>(work, nullptr);
  node->parts = work.neighborhood.add_side(plain.sites);
  if (plain.exclude_molecules) work.neighborhood.roster().need_molecules();
  return node;
}

} // namespace

Network::Network(Workspace work, const std::vector<Colvar> &colvars)
    : work_(std::move(work)), numbers_(work_.backend), slopes_(work_.backend)
{
  std::vector<int> without_tiles;
  for (const Colvar &colvar : colvars) {
    const Field &field = colvar.field;
    quantity_of_colvar_.push_back(field.is_order_parameter() ? field.add_to(chain_) : -1);
    if (field.is_order_parameter() && field.path == Path::points)
      without_tiles.push_back(quantity_of_colvar_.back());
  }
  has_pairs_.resize(chain_.size());
  for (int k = 0; k < chain_.size(); ++k) {
    const Quantity &quantity = chain_[k];
    nodes_.push_back(std::visit(
        [&](const auto &operation) { return make_node(work_, nodes_, quantity.source, operation); },
        quantity.operation));
    if (quantity.source >= 0) nodes_[k]->parts = nodes_[quantity.source]->parts;
    nodes_[k]->vector_width = chain_.vector_width(k);
    inputs_.push_back(chain_.inputs_of(k));
    if (std::holds_alternative<BondSum>(quantity.operation) ||
        std::holds_alternative<Cluster>(quantity.operation))
      for (const int input : inputs_[k]) has_pairs_[chain_.start_of(input)] = 1;
  }
  for (const int k : ancestry(without_tiles)) nodes_[k]->wants_tiles = false;
}

std::vector<int> Network::ancestry(const std::vector<int> &quantities) const
{
  std::vector<int> found;
  if (quantities.empty()) return found;
  std::vector<char> needed(nodes_.size());
  for (const int k : quantities) needed[k] = 1;
  for (int k = *std::max_element(quantities.begin(), quantities.end()); k >= 0; --k) {
    if (needed[k] == 0) continue;
    found.push_back(k);
    for (const int input : inputs_[k]) needed[input] = 1;
  }
  std::reverse(found.begin(), found.end());
  return found;
}

void Network::plan_sites(int quantity)
{
  Node &node = *nodes_[quantity];
  Neighborhood &neighborhood = work_.neighborhood;
  node.set = neighborhood.sets().use(node.parts, chain_.sites_of(quantity).exclude_molecules,
                                     has_pairs_[quantity] != 0 ? Scope::with_halo : Scope::own);
  node.problem = neighborhood.problem(node.parts);
  if (neighborhood.has_repeats(node.parts))
    node.problem = "the sites of an order parameter must all differ, but one is listed twice";
}

void Network::plan(const Box &box)
{
  for (int k = 0; k < chain_.size(); ++k) {
    Node &node = *nodes_[k];
    node.pairs.clear();
    node.problem.clear();
    if (chain_[k].source < 0)
      plan_sites(k);
    else
      node.set = nodes_[chain_[k].source]->set;
    node.plan(box);
  }
}

bool Network::plan_suits(const Box &box) const
{
  for (const auto &node : nodes_)
    for (const PairPlan &plan : node->pairs)
      if (plan.wants_tiles && (plan.list >= 0) == is_too_narrow(box, plan.cutoff)) return false;
  return true;
}

std::string Network::problem(int quantity) const
{
  for (const int k : ancestry({quantity}))
    if (!nodes_[k]->problem.empty()) return nodes_[k]->problem;
  return "";
}

std::vector<PairPlan> Network::pairs(int quantity) const
{
  std::vector<PairPlan> plans;
  for (const int k : ancestry({quantity}))
    plans.insert(plans.end(), nodes_[k]->pairs.begin(), nodes_[k]->pairs.end());
  return plans;
}

void Network::lay_out()
{
  if (nodes_.empty()) return;
  work_.backend.flush();
  const SiteSets &sets = work_.neighborhood.sets();
  const auto size_of = [&](const Node &node) {
    return static_cast<std::size_t>(node.columns()) * sets[node.set].count;
  };
  std::size_t numbers = 1; // So that no rank has a null, which stands for ones.
  work_.gradient.clear();
  for (const auto &node : nodes_) {
    numbers += size_of(*node);
    work_.gradient[node->set] = nullptr;
    for (const int set : node->other_sets) work_.gradient[set] = nullptr;
  }
  slope_count_ = numbers + sizeof(OrderTotals) / sizeof(double);
  for (const auto &entry : work_.gradient) slope_count_ += std::size_t{3} * sets[entry.first].count;

  Numbers next{numbers_.assign_zeros(numbers), slopes_.reserve(slope_count_)};
  work_.totals = reinterpret_cast<OrderTotals *>(next.slope + numbers);
  auto *gradient = reinterpret_cast<Vec3d *>(work_.totals + 1);
  for (auto &[set, own] : work_.gradient) own = std::exchange(gradient, gradient + sets[set].count);
  for (int k = 0; k < chain_.size(); ++k) {
    Node &node = *nodes_[k];
    if (chain_[k].source >= 0) node.numbers = nodes_[chain_[k].source]->numbers;
    node.lay_out({next, sets[node.set].count});
    next = {next.data + size_of(node), next.slope + size_of(node)};
  }
}

void Network::forward(const std::vector<int> &quantities)
{
  for (const int k : ancestry(quantities)) nodes_[k]->forward();
}

void Network::backward(const std::vector<PulledTerm> &pulled, bool virial)
{
  is_pulled_ = !pulled.empty();
  if (!is_pulled_) return;
  slopes_.assign_zeros(slope_count_);
  std::vector<int> quantities;
  for (const auto &[term, quantity] : pulled) {
    // A rank without these sites may still have their neighbours.
    const int slots = std::max(work_.neighborhood.sets()[nodes_[quantity]->set].count, 1);
    work_.backend.enqueue({Stage::pull_sites, slots, term, nullptr, work_.totals});
    quantities.push_back(quantity);
  }
  const std::vector<int> order = ancestry(quantities);
  std::for_each(order.rbegin(), order.rend(), [&](int k) { nodes_[k]->backward(virial); });
}

void Network::spread_gradients()
{
  if (!is_pulled_) return;
  for (const auto &[set, gradient] : work_.gradient)
    work_.backend.enqueue(
        {Stage::spread_order, work_.neighborhood.sets()[set].count, set, gradient, work_.totals});
}

Virial Network::virial() const
{
  Virial virial{};
  if (is_pulled_) work_.backend.download(virial.data(), work_.totals->virial, sizeof virial);
  return virial;
}

} // namespace gpucoord
