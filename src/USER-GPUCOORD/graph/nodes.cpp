#include "graph/nodes.h"

#include "graph/backward_stages.h"

#include <algorithm>

namespace gpucoord {
namespace {

// Float errors grow with the sharpness of a soft extremum, and reach the promised 1e-5 here.
constexpr double least_width_in_float = 0.1;

bool allows_float(const Reduction &reduction)
{
  return reduction.style.allows_float &&
         (reduction.width == 0 || reduction.width >= least_width_in_float);
}

// A plain sum keeps too little of its array for other nodes to read, so it shares its node only
// with colvars that want it evaluated alike. A reduction over pairs has one to itself.
int variant_of(const Colvar &colvar, int number)
{
  if (!colvar.is_plain()) return 0;
  if (colvar.reduction.over_pairs) return -1 - number;
  return 1 + (colvar.mixed ? 1 : 0) + 2 * static_cast<int>(colvar.path);
}

} // namespace

Nodes::Nodes(Workspace &work, const std::vector<Colvar> &colvars)
    : work_(work), numbers_(work.backend), adjoints_(work.backend)
{
  std::map<int, int> array_of_node;
  std::vector<char> is_plain_colvar;
  for (const Colvar &colvar : colvars) {
    const int number = count_of(array_of_colvar_);
    const int node =
        graph_.add_all(colvar.graph, variant_of(colvar, number), colvar.is_plain() ? 1 : 0);
    const auto [entry, is_new] = array_of_node.emplace(node, array_count());
    if (is_new) arrays_.push_back({node, {}});
    arrays_[entry->second].colvars.push_back(number);
    array_of_colvar_.push_back(entry->second);
    is_plain_colvar.resize(graph_.size());
    if (colvar.is_plain()) is_plain_colvar[node] = 1;
  }
  const std::vector<Demand> demands = demands_of(colvars);
  for (int k = 0; k < graph_.size(); ++k) {
    NodeSetup setup{
        work, k, {}, demands[k], graph_.traits(k).vector_width, is_plain_colvar[k] != 0};
    for (const int input : graph_.inputs(k)) setup.inputs.push_back(nodes_[input].get());
    nodes_.push_back(graph_.make_node(setup));
  }
}

std::vector<Demand> Nodes::demands_of(const std::vector<Colvar> &colvars) const
{
  std::vector<Demand> demands(graph_.size());
  std::vector<int> without_tiles, in_double;
  for (int array = 0; array < array_count(); ++array) {
    Demand &demand = demands[arrays_[array].node];
    demand.array = array;

    for (const int number : colvars_of(array)) {
      const Colvar &colvar = colvars[number];
      demand.only_total = demand.only_total && colvar.reduction.is_linear() && !colvar.per_site;
      demand.over_pairs = colvar.reduction.over_pairs;
      if (!colvar.mixed || !allows_float(colvar.reduction))
        in_double.push_back(arrays_[array].node);
      demand.path = colvar.path;
      if (colvar.path == Path::points) without_tiles.push_back(arrays_[array].node);
    }
  }
  for (int node = 0; node < graph_.size(); ++node) {
    demands[node].mixed = true;
    for (const int input : graph_.inputs(node)) demands[input].has_readers = true;
  }
  for (const int node : graph_.ancestry(in_double)) demands[node].mixed = false;
  for (const int node : graph_.ancestry(without_tiles)) demands[node].path = Path::points;
  return demands;
}

std::vector<const Node *> Nodes::ancestry(int array) const
{
  std::vector<const Node *> nodes;
  for (const int k : graph_.ancestry({arrays_[array].node})) nodes.push_back(nodes_[k].get());
  return nodes;
}

void Nodes::plan(const Box &box)
{
  swept_.clear();
  wanting_tiles_.clear();
  work_.points.begin_plan(array_count());
  for (const auto &node : nodes_) {
    node->plan_anew(box);
    if (node->form != ArrayForm::weighted && !node->is_on_points())
      swept_.push_back(node->demand.array);
    for (const PairPlan &plan : node->pairs)
      if (plan.wants_tiles && plan.obstacle == nullptr) wanting_tiles_.push_back(&plan);
  }
}

bool Nodes::plan_suits(const Box &box) const
{
  return std::all_of(wanting_tiles_.begin(), wanting_tiles_.end(),
                     [&](const PairPlan *plan) { return plan->suits(box); });
}

void Nodes::regroup()
{
  for (const auto &node : nodes_) node->regroup();
}

std::string Nodes::problem(int array) const
{
  // Its own may say more of the same.
  if (!(*this)[array].problem.empty()) return (*this)[array].problem;
  for (const Node *node : ancestry(array))
    if (!node->problem.empty()) return node->problem;
  return "";
}

void Nodes::lay_out()
{
  work_.backend.flush();
  work_.points.lay_out();
  const SiteSets &sets = work_.neighborhood.sets();
  const auto length_of = [](const Node &node) { return node.set >= 0 ? node.count() : 0; };
  const auto size_of = [&](const Node &node) {
    return static_cast<std::size_t>(node.columns()) * length_of(node);
  };
  std::size_t numbers = 1; // So that no rank has a null, which stands for ones.
  work_.gradient.clear();
  for (const auto &node : nodes_) {
    if (node->form != ArrayForm::weighted || node->set < 0) continue;
    numbers += size_of(*node);
    work_.gradient[node->set] = nullptr;
    for (const int set : node->other_sets) work_.gradient[set] = nullptr;
  }
  Numbers next;
  if (!work_.gradient.empty()) {
    adjoint_count_ = numbers + virial_size;
    for (const auto &entry : work_.gradient)
      adjoint_count_ += std::size_t{3} * sets[entry.first].count;
    next = {numbers_.assign_zeros(numbers), adjoints_.reserve(adjoint_count_)};
    work_.virial = next.adjoint + numbers;
    auto *gradient = reinterpret_cast<Vec3d *>(work_.virial + virial_size);
    for (auto &[set, own] : work_.gradient)
      own = std::exchange(gradient, gradient + sets[set].count);
  }
  for (const auto &node : nodes_) {
    if (!node->inputs.empty()) node->array = node->inputs[0]->array;
    node->lay_out({next, length_of(*node)});
    next = {next.data + size_of(*node), next.adjoint + size_of(*node)};
  }
}

Nodes::WorkingNodes Nodes::working_nodes(const std::vector<Word> &arrays) const
{
  WorkingNodes working;
  std::vector<int> last_nodes;
  for (int array = 0; array < array_count(); ++array) {
    if (arrays[array] == 0 || (*this)[array].is_on_points()) continue;
    last_nodes.push_back(arrays_[array].node);
    if ((*this)[array].form == ArrayForm::weighted) working.has_weighted = true;
  }
  for (const int k : graph_.ancestry(last_nodes))
    if (!nodes_[k]->inputs.empty()) working.nodes.push_back(nodes_[k].get());
  return working;
}

bool Nodes::engaged_take_hosts_adjoints() const
{
  return std::any_of(engaged_.nodes.begin(), engaged_.nodes.end(),
                     [](const Node *node) { return node->takes_hosts_adjoints; });
}

double Nodes::active_rows_of_pairs() const
{
  double rows = 0;
  for (const Node *node : active_.nodes) rows += node->pairs.empty() ? 0 : node->site_count[0];
  return rows;
}

void Nodes::forward_interior(const Request &request)
{
  for (Node *node : active_.nodes) node->forward_interior(request);
}

void Nodes::forward(const Request &request, Portion left)
{
  work_.bonds.forget();
  for (Node *node : active_.nodes) node->forward(request, left);
  work_.points.forward();
}

void Nodes::clear_adjoints()
{
  if (!engaged_.has_weighted) return;
  if (!work_.backend.processor().is_device)
    return work_.backend.clear(adjoints_.data(), adjoint_count_ * sizeof(double));
  const std::size_t threads = ceil_div<std::size_t>(adjoint_count_, ClearAdjoints::each);
  work_.backend.enqueue(ClearAdjoints{adjoints_.data(), adjoint_count_, threads},
                        static_cast<int>(threads));
}

void Nodes::backward(const Request &request)
{
  work_.points.backward();
  std::for_each(engaged_.nodes.rbegin(), engaged_.nodes.rend(),
                [&](Node *node) { node->backward(request); });
}

void Nodes::spread()
{
  work_.points.spread();
  for (Node *node : engaged_.nodes) node->spread();
  if (!engaged_.has_weighted) return;
  for (const auto &[set, gradient] : work_.gradient)
    work_.backend.enqueue(SpreadGradients{set, gradient}, work_.neighborhood.sets()[set].count);
}

} // namespace gpucoord
