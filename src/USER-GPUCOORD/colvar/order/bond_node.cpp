// The node of a sum over bonds.
#include "colvar/order/bond_pass.h"
#include "colvar/order/node.h"

namespace gpucoord {
namespace {

// What a local average or a dot product works on.
Numbers input_of(const SiteNumbers &numbers)
{
  return numbers.width > 0 ? numbers.vector : numbers.value;
}

class BondNode final : public Node {
public:
  BondNode(Workspace &work, const Nodes &nodes, int source, const BondSum &bonds)
      : Node(work, nodes[source].get()), bonds_(bonds)
  {
    for (const Shell &shell : bonds.shells)
      shells_.push_back({shell, *nodes[shell.neighbors], Buffer<double>(work.backend)});
    std::visit(
        [&](const auto &evaluator) {
          width_ = evaluator.width();
          reads_input_ = evaluator.reads_input;
        },
        bonds.shells.front().evaluator);
  }

  // Each shell has two plans: to the neighbours, and back.
  void plan(const Box &box) override
  {
    function_ = {work_.formulas.for_kernels(bonds_.function), 1};
    for (PlannedShell &planned : shells_) {
      plan_pairs(box, set, planned.neighbors.set, bonds_.function.reach());
      plan_pairs(box, planned.neighbors.set, set, bonds_.function.reach());
      planned.table.assign(planned.shell.table);
    }
  }

  [[nodiscard]] int columns() const override { return 2 + width_; }

  void lay_out(Columns columns) override
  {
    numbers.value = columns.take(1);
    sums_ = columns.take(1);
    numbers.vector = columns.take(width_);
    numbers.width = vector_width;
  }

  void forward() override
  {
    for (std::size_t k = 0; k < shells_.size(); ++k) {
      const Node &other = shells_[k].neighbors;
      fill_halo(other.set, other.numbers.weight.data, 1);
      if (reads_input_) fill_halo(other.set, input_of(other.numbers).data, width_);
      start(BondRole::sums, k, false);
    }
  }

  void backward(bool virial) override
  {
    start(BondRole::pull_back, 0, false);
    fill_halo(set, sums_.slope, 1 + width_);
    for (std::size_t k = 0; k < shells_.size(); ++k) {
      start(BondRole::as_site, k, virial);
      if (!folds(shells_[k])) start(BondRole::as_neighbor, k, false);
    }
  }

private:
  struct PlannedShell {
    const Shell &shell;
    const Node &neighbors;
    Buffer<double> table;
  };

  [[nodiscard]] bool folds(const PlannedShell &planned) const
  {
    return planned.neighbors.set == set && planned.neighbors.numbers.weight.data == nullptr &&
           std::visit([](const auto &evaluator) { return evaluator.parity() != 0; },
                      planned.shell.evaluator);
  }

  void start(BondRole role, std::size_t shell, bool virial)
  {
    const PlannedShell &planned = shells_[shell];
    const PairPlan &plan = pairs[2 * shell + (role == BondRole::as_neighbor ? 1 : 0)];
    const SiteSets &sets = work_.neighborhood.sets();
    if (sets[plan.rows].count == 0) return;
    work_.backend.pass_bonds(
        {{role, neighbors(plan), sets[plan.rows].count, sets[plan.columns].count, function_,
          planned.table.data(), sums_, numbers.value, input_of(source_->numbers),
          input_of(planned.neighbors.numbers), planned.neighbors.numbers.weight, shell == 0,
          shell + 1 == shells_.size(), folds(planned), virial, work_.gradient.at(plan.rows),
          work_.totals},
         planned.shell.evaluator});
  }

  const BondSum &bonds_;
  std::vector<PlannedShell> shells_;
  int width_ = 0;
  bool reads_input_ = false;
  GeneralForm<double> function_{};
  Numbers sums_;
};

} // namespace

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const BondSum &bonds)
{
  return std::make_unique<BondNode>(work, nodes, source, bonds);
}

} // namespace gpucoord
