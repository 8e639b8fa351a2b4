// The node of a sum over bonds. Its first input has the sites, which keep their weights. The others
// have their neighbours, which count by theirs. With one input, the sites are their own neighbours.
#pragma once

#include "kernels/bond_pass.h"
#include "ops/base/operation.h"

namespace gpucoord {

// What one input's neighbours add. All shells add to the same sums.
struct Shell {
  template <class Evaluator>
  explicit Shell(const Evaluator &own, std::vector<double> own_table = {})
      : copy(std::make_shared<Evaluator>(own)),
        evaluator{Evaluator::kernel.name, id_of<Evaluator>, copy.get()}, width(own.width()),
        input_width(own.input_width()), reads_own_input(Evaluator::reads_own_input),
        parity(own.parity()), always_folds(folds_with_inputs<Evaluator>),
        reads_input_records(Evaluator::reads_input_records),
        in_float(std::is_same_v<typename Evaluator::Real, float>), table(std::move(own_table))
  {
  }

  std::shared_ptr<const void> copy;
  AnyBondEvaluator evaluator;
  int width;
  int input_width;
  bool reads_own_input;
  int parity;
  bool always_folds;
  bool reads_input_records; // Only a node with one shell.
  bool in_float;            // All shells of a node alike.
  std::vector<double> table;
};

class BondSum : public Node {
public:
  BondSum(const NodeSetup &setup, const Switch &function, std::vector<Shell> shells);

  void plan(const Box &box) override;
  [[nodiscard]] int columns() const override
  {
    return sums_have_adjoints() ? 2 + shells_[0].width : 1;
  }
  void lay_out(Columns columns) override;
  void forward(const Request &request, Portion left) override;
  void backward(const Request &request) override;

  bool skips_coincident = false; // Even if the evaluator needs no direction.

private:
  [[nodiscard]] Node &neighbors_of(std::size_t shell) const
  {
    return *inputs[std::min(shell + 1, inputs.size() - 1)];
  }
  [[nodiscard]] bool folds(std::size_t shell) const;
  // By column. Otherwise there is nothing to clear or to read.
  [[nodiscard]] bool sums_have_adjoints() const { return demand.has_readers && vector_width > 0; }
  [[nodiscard]] int pieces_of_record(int numbers) const;
  [[nodiscard]] int pieces(int of_set, int numbers) const;
  void start(BondRole role, std::size_t shell, const Request &request);

  Switch function_;
  BondSwitch for_kernels_;
  std::vector<Shell> shells_;
  using Records = Buffer<RecordPiece<double>>; // Or as many bytes of float.

  std::vector<Buffer<double>> tables_;
  Buffer<double> own_sums_;
  Records adjoint_records_, input_records_;
  Numbers sums_;
};

// Reports a node whose value is not finite for some site, before another can hide that.
struct RequireFinite {
  static constexpr Kernel kernel = Kernel{"require finite"}.alone();

  int node;
  int set;
  const double *value;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    if (is_own_slot(tables, set, slot) && !std::isfinite(value[slot])) tables.report_failure(node);
  }
};

// For an operation's describe(). Its values have a slope if the function or the weights do, and it
// has no vector.
void describe_bonds(const Switch &function, Traits &made, const InputTraits &inputs);

// The same where the bonds' directions matter.
void describe_directed_bonds(const Switch &function, Traits &made, const InputTraits &inputs);

// " of [1] with [2] by {...}"
std::string words_for_bonds(const Switch &function, const InputNames &inputs);

} // namespace gpucoord
