#include "ops/base/bond_sum.h"
#include <climits>

namespace gpucoord {
namespace {

// Without a cutoff, some images are always left out. These count for little.
constexpr double negligible_bond = 0.01;

Numbers input_of(const SiteArray &array) { return array.width > 0 ? array.vector : array.value; }

} // namespace

BondSum::BondSum(const NodeSetup &setup, const Switch &function, std::vector<Shell> shells)
    : Node(setup), function_(function), shells_(std::move(shells)), own_sums_(work.backend),
      adjoint_records_(work.backend), input_records_(work.backend)
{
  has_bonds_in_float = shells_[0].in_float;
  for (Node *input : inputs) want_halo(*input);
  for (std::size_t k = 0; k < shells_.size(); ++k) tables_.emplace_back(work.backend);
}

// Each shell has two plans: to the neighbours, and back.
void BondSum::plan(const Box &box)
{
  for_kernels_ = BondSwitch(work.formulas.for_kernels(function_));
  for (std::size_t k = 0; k < shells_.size(); ++k) {
    const int others = neighbors_of(k).use_set();
    plan_bonds(box, set, others, function_.reach());
    plan_bonds(box, others, set, function_.reach());
    tables_[k].assign(shells_[k].table);
  }
}

int BondSum::pieces_of_record(int numbers) const
{
  return has_bonds_in_float ? pieces_for<float>(numbers) : pieces_for<double>(numbers);
}

// Of the records of all its sites.
int BondSum::pieces(int of_set, int numbers) const
{
  const std::int64_t all =
      std::int64_t{work.neighborhood.sets()[of_set].count} * pieces_of_record(numbers);
  if (all >= INT_MAX)
    throw Failure("an order parameter has too many sites on one rank: use more ranks");
  return static_cast<int>(all);
}

void BondSum::lay_out(Columns columns)
{
  const int width = shells_[0].width;
  array.value = columns.take(1);
  sums_ = sums_have_adjoints()
              ? columns.take(1 + width)
              : Numbers{own_sums_.assign_zeros(static_cast<std::size_t>(1 + width) * count() + 1)};
  array.vector = {sums_.data + count(),
                  sums_.adjoint != nullptr ? sums_.adjoint + count() : nullptr};
  array.width = vector_width;
  adjoint_records_.reserve(pieces(set, 1 + width) + 1);
  if (shells_[0].reads_input_records)
    input_records_.reserve(pieces(neighbors_of(0).set, shells_[0].input_width) + 1);
}

void BondSum::forward(const Request &request, Portion /*left*/)
{
  for (std::size_t k = 0; k < shells_.size(); ++k) {
    const Node &other = neighbors_of(k);
    const int width = shells_[k].input_width;
    double *input = input_of(other.array).data;
    fill_halo(other.set, other.array.weight.data, 1);
    if (width > 0) fill_halo(other.set, input, width);
    if (shells_[k].reads_input_records)
      work.backend.enqueue(
          FillRecords{input, input_records_.data(), other.count(), width, has_bonds_in_float},
          pieces(other.set, width));
    start(BondRole::sums, k, request);
  }
  if (!failure.empty()) work.backend.enqueue(RequireFinite{number, set, array.value.data}, count());
}

void BondSum::backward(const Request &request)
{
  start(BondRole::site_adjoints, 0, request);
  work.neighborhood.sets().exchange_values(
      {{set, Layout::by_site, reinterpret_cast<double *>(adjoint_records_.data())}},
      RecordPiece<double>::size * pieces_of_record(1 + shells_[0].width));
  if (shells_[0].reads_own_input && inputs[0] != &neighbors_of(0))
    fill_halo(set, input_of(inputs[0]->array).data, shells_[0].input_width);
  for (std::size_t k = 0; k < shells_.size(); ++k) {
    start(BondRole::as_site, k, request);
    if (!folds(k)) start(BondRole::as_neighbor, k, request);
  }
}

bool BondSum::folds(std::size_t shell) const
{
  const Node &other = neighbors_of(shell);
  const bool by_parity = other.array.weight.data == nullptr && shells_[shell].parity != 0;
  return other.set == set && (by_parity || shells_[shell].always_folds);
}

void BondSum::start(BondRole role, std::size_t shell, const Request &request)
{
  const PairPlan &plan = pairs[2 * shell + (role == BondRole::as_neighbor ? 1 : 0)];
  BondPass pass = bond_pass(plan, role, role == BondRole::as_site && request.virial);
  if (pass.row_count == 0) return;
  pass.function = for_kernels_;
  pass.needs_direction = skips_coincident;
  pass.table = tables_[shell].data();
  pass.sums = sums_;

  pass.own_input = input_of(inputs[0]->array);
  pass.input = input_of(neighbors_of(shell).array);
  pass.weight = neighbors_of(shell).array.weight;
  pass.starts = shell == 0;
  pass.finishes = shell + 1 == shells_.size();
  pass.folds = folds(shell);
  pass.adjoint_records = adjoint_records_.data();
  pass.input_records = input_records_.data();

  // A pass back keeps none, since it may find that it has nothing to do.
  if (role != BondRole::site_adjoints)
    pass.kept = work.bonds.for_pass(pass, plan.list, role == BondRole::sums && request.gradient);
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
