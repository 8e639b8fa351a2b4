#include "ops/base/bond_sum.h"

namespace gpucoord {
namespace {

// Without a cutoff, some images are always left out. These count for little.
constexpr double negligible_bond = 0.01;

Numbers input_of(const SiteArray &array) { return array.width > 0 ? array.vector : array.value; }

} // namespace

BondSum::BondSum(const NodeSetup &setup, const Switch &function, std::vector<Shell> shells)
    : Node(setup), function_(function), shells_(std::move(shells))
{
  for (Node *input : inputs) want_halo(*input);
  for (std::size_t k = 0; k < shells_.size(); ++k) tables_.emplace_back(work.backend);
}

// Each shell has two plans: to the neighbours, and back.
void BondSum::plan(const Box &box)
{
  for_kernels_ = BondSwitch(work.formulas.for_kernels(function_));
  for (std::size_t k = 0; k < shells_.size(); ++k) {
    const int others = neighbors_of(k).use_set();
    plan_pairs(box, set, others, function_.reach());
    plan_pairs(box, others, set, function_.reach());
    tables_[k].assign(shells_[k].table);
  }
  for (const PairPlan &plan : pairs)
    if (plan.list >= 0) work.neighborhood.want_rows(plan.list);
}

void BondSum::lay_out(Columns columns)
{
  array.value = columns.take(1);
  sums_ = columns.take(1);
  array.vector = columns.take(shells_[0].width);
  array.width = vector_width;
}

void BondSum::forward(const Request & /*request*/, Portion /*left*/)
{
  for (std::size_t k = 0; k < shells_.size(); ++k) {
    const Node &other = neighbors_of(k);
    fill_halo(other.set, other.array.weight.data, 1);
    if (shells_[k].input_width > 0)
      fill_halo(other.set, input_of(other.array).data, shells_[k].input_width);
    start(BondRole::sums, k);
  }
  if (!failure.empty()) work.backend.enqueue(RequireFinite{number, set, array.value.data}, count());
}

void BondSum::backward(const Request &request)
{
  start(BondRole::site_adjoints, 0);
  fill_halo(set, sums_.adjoint, 1 + shells_[0].width);
  if (shells_[0].reads_own_input && inputs[0] != &neighbors_of(0))
    fill_halo(set, input_of(inputs[0]->array).data, shells_[0].input_width);
  for (std::size_t k = 0; k < shells_.size(); ++k) {
    start(BondRole::as_site, k, request.virial);
    if (!folds(k)) start(BondRole::as_neighbor, k);
  }
}

bool BondSum::folds(std::size_t shell) const
{
  const Node &other = neighbors_of(shell);
  const bool by_parity = other.array.weight.data == nullptr && shells_[shell].parity != 0;
  return other.set == set && (by_parity || shells_[shell].always_folds);
}

void BondSum::start(BondRole role, std::size_t shell, bool virial)
{
  const PairPlan &plan = pairs[2 * shell + (role == BondRole::as_neighbor ? 1 : 0)];
  const SiteSets &sets = work.neighborhood.sets();
  if (sets[plan.rows].count == 0) return;
  BondPass pass;
  pass.role = role;
  pass.neighbors = neighbors(plan);
  pass.row_count = sets[plan.rows].count;
  pass.column_count = sets[plan.columns].count;
  pass.function = for_kernels_;
  pass.needs_direction = skips_coincident;
  pass.table = tables_[shell].data();
  pass.sums = sums_;
  pass.value = array.value;
  pass.own_input = input_of(inputs[0]->array);
  pass.input = input_of(neighbors_of(shell).array);
  pass.weight = neighbors_of(shell).array.weight;
  pass.starts = shell == 0;
  pass.finishes = shell + 1 == shells_.size();
  pass.folds = folds(shell);
  pass.engaged = &work.tables.backward->nodes_are_engaged;
  pass.gradient = work.gradient.at(plan.rows);
  pass.virial = virial ? work.virial : nullptr;
  work.backend.run(BondWork{pass, shells_[shell].evaluator});
}

void describe_bonds(const Switch &function, Traits &made, const InputTraits &inputs)
{
  made.vector_width = 0;
  made.values_have_slope = !function.is_step();
  made.cutoff = std::max(made.cutoff, function.reach());
  for (std::size_t k = inputs.size() > 1 ? 1 : 0; k < inputs.size(); ++k) {
    if (inputs[k].excludes_molecules != made.excludes_molecules)
      throw Failure("sites and their neighbours must both have 'exclude molecule', or neither");
    if (inputs[k].weights_have_slope) made.values_have_slope = true;
  }
}

void describe_directed_bonds(const Switch &function, Traits &made, const InputTraits &inputs)
{
  describe_bonds(function, made, inputs);
  made.values_have_slope = true;
  Switch cut = function;
  if (cut.cutoff == no_cutoff) cut.cutoff = cut.cutoff_for(negligible_bond);
  made.bond_reach = std::max(made.bond_reach, cut.reach());
}

std::string words_for_bonds(const Switch &function, const InputNames &inputs)
{
  std::string text = " of " + inputs[0] + " with";
  for (std::size_t k = inputs.size() > 1 ? 1 : 0; k < inputs.size(); ++k) text += " " + inputs[k];
  return text + " by " + function.words();
}

} // namespace gpucoord
