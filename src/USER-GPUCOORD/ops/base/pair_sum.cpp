#include "ops/base/pair_sum.h"

#include "kernels/sweep.h"

#include <algorithm>

namespace gpucoord {
namespace {

// Float errors grow with the stretch of a switch. At this gain they reach the promised 1e-5.
constexpr double largest_gain_in_float = 20;

// Cells cost more than they spare if a stencil covers more of the box than this.
constexpr double most_covered = 0.7;

// Roughly, for a stencil that is three cutoffs wide.
double covered_share(const Box &box, double cutoff)
{
  double share = 1;
  for (int axis = 0; axis < 3; ++axis) share *= std::min(3 * cutoff / box.edge[axis][axis], 1.0);
  return share;
}

AnyPairFunction pair_function_of(const Switch &function)
{
  AnyPairFunction any;
  with_form<double>(function, 1, [&](const auto &form) {
    using Form = std::decay_t<decltype(form)>;
    using Even = EvenRationalForm<double, 0>;
    if constexpr (std::is_same_v<Form, GeneralForm<double>> || takes_several_pairs<Form>)
      any = AnyPairFunction::of(SwitchedPair<Form>{form});
    else
      any = AnyPairFunction::of(SwitchedPair<Even>{Even(function, 1)});
  });
  return any;
}

class PairSumNode final : public Node {
public:
  PairSumNode(const NodeSetup &setup, Pairing pairing, const std::optional<Switch> &function,
              const AnyPairFunction &other)
      : Node(setup), pairing_(std::move(pairing)), switch_(function), other_function_(other),
        numbers_(work.backend), gradient_{Buffer<Vec3d>(work.backend), Buffer<Vec3d>(work.backend)},
        first_partner_(work.backend), partner_(work.backend)
  {
    form = demand.over_pairs   ? ArrayForm::pairs
           : demand.only_total ? ArrayForm::total
                               : ArrayForm::numbers;
  }

  void plan(const Box &box) override
  {
    site_count[1] = inputs.back()->site_count[0];
    rows_are_shared = false;
    const Processor &processor = work.backend.processor();
    const auto [fewer, more] = std::minmax(site_count[0], site_count[1]);
    const bool tiles_pay = fewer >= processor.least_for_tiles + more / processor.tile_ratio;
    PairPlan plan;
    plan.cutoff = switch_ ? switch_->reach() : no_cutoff;
    plan.is_within_one_side = parts_of(0) == parts_of(1);
    plan.wants_tiles = demand.path == Path::tiles || (demand.path == Path::automatic && tiles_pay);
    if (plan.wants_tiles) plan.obstacle = obstacle_to_tiles(plan.cutoff);
    work.neighborhood.want_nearest_images(plan.cutoff);
    if (switch_ && plan.can_use_tiles(box))
      plan_tiles(plan, box, *switch_);
    else
      plan_points(plan, box);
    set = pairs[0].rows;
    if (pairing_.listed && !inputs[0]->problem.empty()) {
      const std::int64_t missing = work.neighborhood.membership().members(parts_of(0)[0]).missing;
      problem = "pairs file " + pairing_.listed->file + ", line " +
                std::to_string(pairing_.listed->first_line[missing]) + ": " + inputs[0]->problem;
    }
  }

  void regroup() override
  {
    if (!pairing_.listed) return;
    const PairList &listed = *pairing_.listed;
    PointSum &sum = work.points[demand.array];
    std::vector<std::int64_t> first{0};
    std::vector<int> partners;
    for (const Member &row : work.neighborhood.membership().members(parts_of(0)[0]).on_host) {
      for (std::int64_t k = listed.first[row.place]; k < listed.first[row.place + 1]; ++k)
        if (!sum.each_pair_once || listed.partner[k] > row.place)
          partners.push_back(listed.partner[k]);
      first.push_back(static_cast<std::int64_t>(partners.size()));
    }
    partner_.reserve(1); // Its address marks the sum as listed.
    sum.first_partner = first_partner_.assign(first);
    sum.partner = partner_.assign(partners);
    list_bytes = partner_.capacity() * sizeof(int);
  }

  void lay_out(Columns /*columns*/) override
  {
    array = {};
    if (form != ArrayForm::numbers) return;
    if (!is_on_tiles()) {
      array.value = {work.points[demand.array].number, work.points[demand.array].adjoint};
      return;
    }
    double *first = numbers_.reserve(std::size_t{2} * count() + 1); // A null would stand for ones.
    array.value = {first, first + count()};
  }

  void forward_interior(const Request &request) override { forward(request, Portion::interior); }

  // The gradient of a total doesn't depend on the bias, so one sweep serves both ways.
  void forward(const Request &request, Portion left) override
  {
    if (!is_on_tiles()) return;
    const bool with_gradient = form == ArrayForm::total && request.gradient;
    sweep(!with_gradient   ? Pass::counts
          : request.virial ? Pass::virial
                           : Pass::gradient,
          left, false);
  }

  void backward(const Request &request) override
  {
    if (is_on_tiles() && form == ArrayForm::numbers)
      sweep(request.virial ? Pass::virial : Pass::weighted, Portion::whole, true);
  }

  void spread() override
  {
    if (!is_on_tiles()) return;
    // Within one set, a site is a column as often as it is a row.
    const double factor = form == ArrayForm::total && pairs.size() == 1 ? 2 : 1;
    for (std::size_t s = 0; s < pairs.size(); ++s) {
      const SetView &rows = work.neighborhood.sets()[pairs[s].rows];
      work.backend.enqueue(SpreadSweep{rows.body, gradient_[s].data(), demand.array, factor},
                           rows.count);
    }
  }

private:
  [[nodiscard]] bool is_on_tiles() const { return pairs[0].list >= 0; }
  [[nodiscard]] const std::vector<int> &parts_of(int side) const
  {
    return (side == 0 ? inputs.front() : inputs.back())->parts;
  }

  int use_side(int side, Scope scope)
  {
    return work.neighborhood.sets().use(parts_of(side), inputs[0]->excludes_molecules, scope);
  }

  [[nodiscard]] const char *obstacle_to_tiles(double cutoff) const
  {
    if (pairing_.listed) return "tiles can't serve a file of pairs";
    for (const Node *side : inputs) {
      if (side->parts.size() != 1) continue;
      const SitePart::Kind kind = work.neighborhood.membership().part(side->parts[0]).kind;
      if (kind == SitePart::Kind::centre || kind == SitePart::Kind::point)
        return "tiles can't serve a centre or a point";
    }
    if (cutoff == no_cutoff) return "tiles can't serve without a cutoff";
    if (!pairing_.periodic) return "tiles can't serve 'pbc no'";
    for (const Node *side : inputs)
      if (work.neighborhood.has_repeats(side->parts))
        return "tiles can't serve a side that repeats a site";
    return nullptr;
  }

  void plan_tiles(PairPlan plan, const Box &box, const Switch &function)
  {
    // A formula may cancel in any way.
    plan.wants_float = demand.mixed && work.backend.processor().is_device &&
                       function.gain < largest_gain_in_float && function.shape.formula == nullptr;
    plan.rows = use_side(0, Scope::with_halo);
    plan.columns = use_side(1, Scope::with_halo);
    for (int s = 0; s < (plan.rows == plan.columns ? 1 : 2); ++s) {
      plan.use_tiles(work.neighborhood, box);
      pairs.push_back(plan);
      std::swap(plan.rows, plan.columns);
    }
    sweep_.function = work.formulas.for_kernels(function);
    sweep_.exact = GeneralForm<double>(sweep_.function, 1);
    sweep_.reach = plan.cutoff;
  }

  // The smaller side is copied to every rank, and meets each rank's share of the other.
  void plan_points(PairPlan plan, const Box &box)
  {
    // Where only the total counts, the few sites go looking for the many.
    const bool is_mutual = form == ArrayForm::total && switch_.has_value();
    const int row_side = is_mutual && site_count[1] < site_count[0] ? 1 : 0;
    const int column_side = 1 - row_side;
    rows_are_shared = work.ranks.size() > 1 && site_count[row_side] < site_count[column_side];
    plan.rows = use_side(row_side, rows_are_shared ? Scope::all : Scope::own);
    plan.columns = use_side(column_side, rows_are_shared ? Scope::own : Scope::all);
    pairs.push_back(plan);

    const double covered = covered_share(box, plan.cutoff);
    const bool cells_pay = !pairing_.listed && plan.cutoff != no_cutoff && covered < most_covered &&
                           site_count[column_side] >= work.backend.processor().least_for_cells;
    if (cells_pay) {
      work.neighborhood.sets().want_cells(plan.columns, plan.cutoff);
      work.neighborhood.note_points(site_count[row_side] * covered);
    }
    if (pairing_.listed) work.neighborhood.membership().keep_on_host(parts_of(0)[0]);

    PointSum sum{};
    sum.rows = plan.rows;
    sum.columns = plan.columns;
    sum.linear = form != ArrayForm::numbers;
    sum.over_pairs = form == ArrayForm::pairs;
    sum.periodic = pairing_.periodic;
    sum.each_pair_once =
        is_mutual && (pairing_.listed || (!cells_pay && plan.rows == plan.columns));
    sum.cutoff = plan.cutoff;
    sum.function =
        switch_ ? pair_function_of(work.formulas.for_kernels(*switch_)) : other_function_;
    work.points.add(demand.array, sum, rows_are_shared);
  }

  void sweep(Pass pass, Portion portion, bool backward)
  {
    SweptSites side[2];
    for (int s = 0; s < 2; ++s) {
      const SetView &sites = work.neighborhood.sets()[s == 0 ? pairs[0].rows : pairs[0].columns];
      const bool weighted = backward && (s == 0 || pairs.size() == 1);
      side[s] = {sites.site, sites.grid_site, weighted ? array.value.adjoint : nullptr,
                 s == 0 ? 1.0 : 0.0};
    }
    sweep_.portion = portion;
    sweep_.grid_step = pairs[0].mixed ? work.tables.grid_step : 0;
    sweep_.engaged = backward ? work.tables.adjoint + demand.array : nullptr;
    sweep_.virial = pass == Pass::virial
                        ? work.array_virial + std::ptrdiff_t{virial_size} * demand.array
                        : nullptr;
    for (std::size_t s = 0; s < (pass == Pass::counts ? 1 : pairs.size()); ++s) {
      sweep_.pass = s == 1 && pass == Pass::virial ? Pass::weighted : pass;
      sweep_.list = work.neighborhood.list(pairs[s].list).view();
      sweep_.rows = side[s];
      sweep_.columns = side[1 - s];
      sweep_.output = pass == Pass::counts
                          ? array.value.data
                          : reinterpret_cast<double *>(gradient_[s].reserve(sweep_.list.row_count));
      sweep_.total = s == 0 && !backward ? &work.total[demand.array].value : nullptr;
      work.backend.run(sweep_);
    }
  }

  Pairing pairing_;
  std::optional<Switch> switch_;
  AnyPairFunction other_function_;

  TileSweep sweep_{};
  Buffer<double> numbers_; // And then their adjoints.
  Buffer<Vec3d> gradient_[2];
  Buffer<std::int64_t> first_partner_;
  Buffer<int> partner_;
};

} // namespace

void Pairing::describe(Traits &made, const InputTraits &inputs) const
{
  made.own.is_plain = inputs.front().own.is_sites && inputs.back().own.is_sites;
  made.own.listed_pairs = listed ? listed->size() : 0;
  made.periodic = made.periodic && periodic;
  if (listed || !periodic)
    made.own.why_last = "listed pairs and sums without images can't feed an order parameter";
}

std::string Pairing::words(const InputNames &inputs) const
{
  const std::string pairs = listed ? std::to_string(listed->size()) + " listed pairs"
                            : inputs.size() == 1
                                ? "the pairs within " + inputs[0]
                                : "the pairs of " + inputs[0] + " with " + inputs[1];
  return " over " + pairs + (periodic ? "" : ", without images");
}

std::unique_ptr<Node> make_pair_sum(const NodeSetup &setup, const Pairing &pairing,
                                    const Switch &function)
{
  return std::make_unique<PairSumNode>(setup, pairing, function, AnyPairFunction{});
}

std::unique_ptr<Node> make_pair_sum(const NodeSetup &setup, const Pairing &pairing,
                                    const AnyPairFunction &function)
{
  return std::make_unique<PairSumNode>(setup, pairing, std::nullopt, function);
}

} // namespace gpucoord
