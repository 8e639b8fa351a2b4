#include "colvar/terms.h"

#include <algorithm>

namespace gpucoord {
namespace {

auto identity(const Field &field)
{
  const Switch &s = field.function;
  return std::tuple(field.pairs.get(), field.exclude_molecules, field.periodic, field.distance,
                    field.mixed, field.path, s.shape.kind, s.shape.n, s.shape.m, s.shape.a,
                    s.shape.b, s.metric.x, s.metric.y, s.metric.z, s.r0, s.d0, s.cutoff, s.floor,
                    s.gain, s.shape.formula);
}

// The share of the box that a stencil covers, roughly.
double covered_share(const Box &box, double cutoff)
{
  double share = 1;
  for (int axis = 0; axis < 3; ++axis) share *= std::min(3 * cutoff / box.edge[axis][axis], 1.0);
  return share;
}

constexpr const char *without_cutoff = "tiles can't serve without a cutoff";
constexpr const char *too_narrow = "tiles can't serve a cutoff of half the box or more";

} // namespace

Term::Term(Backend &backend, Field definition)
    : field(std::move(definition)), gradient{Buffer<Vec3d>(backend), Buffer<Vec3d>(backend)},
      first_partner(backend), partner(backend)
{
}

Terms::Terms(Backend &backend, Communicator &ranks, Neighborhood &neighborhood, Formulas &formulas,
             const Network &network, const std::vector<Colvar> &colvars)
    : backend_(backend), ranks_(ranks), neighborhood_(neighborhood), formulas_(formulas),
      network_(network)
{
  using Sides = std::array<std::vector<int>, 2>;
  std::map<std::tuple<Sides, decltype(identity(Field{})), int, int>, int> number;
  for (const Colvar &colvar : colvars) {
    const Field &field = colvar.field;
    const Sides sides = {neighborhood.add_side(field.side[0]),
                         neighborhood.add_side(field.side[field.within_one_side() ? 0 : 1])};
    if (field.exclude_molecules) neighborhood.roster().need_molecules();
    // A reduction over pairs has a term to itself.
    const bool over_pairs = colvar.reduction.over_pairs;
    const int quantity = network.quantity_of(static_cast<int>(term_of_colvar_.size()));
    const auto [entry, is_new] = number.emplace(
        std::tuple(sides, identity(field), over_pairs ? size() : -1, quantity), size());
    if (is_new && quantity >= 0) of_order_.push_back(size());
    if (is_new) terms_.emplace_back(backend, field);
    Term &term = terms_[entry->second];
    std::copy(sides.begin(), sides.end(), term.side);
    term.colvars.push_back(static_cast<int>(term_of_colvar_.size()));
    term_of_colvar_.push_back(entry->second);
    term.over_pairs = over_pairs;
    term.quantity = quantity;
    term.linear = over_pairs ||
                  (term.linear && colvar.reduction.is_linear() && !colvar.per_site && quantity < 0);
    // Float errors grow with the stretch, and with the sharpness of a soft maximum.
    const double width = colvar.reduction.width;
    if (field.function.gain >= 20 || (width != 0 && width < 0.1)) term.allows_float = false;
    // It could also pick another site for an extreme, or cancel in a formula.
    if (colvar.reduction.kind >= Reduction::Kind::min || field.function.shape.formula != nullptr)
      term.allows_float = false;
  }
}

const char *Terms::obstacle_to_tiles(const Term &term, const Box &box) const
{
  const Field &field = term.field;
  if (field.pairs) return "tiles can't serve a file of pairs";
  for (const SiteList &side : field.side)
    if (side.size() == 1 &&
        (side[0].kind == SitePart::Kind::centre || side[0].kind == SitePart::Kind::point))
      return "tiles can't serve a centre or a point";
  if (field.cutoff() == no_cutoff) return without_cutoff;
  if (!field.periodic) return "tiles can't serve 'pbc no'";
  return is_too_narrow(box, field.cutoff()) ? too_narrow : nullptr;
}

void Terms::plan(const Box &box)
{
  on_tiles_.clear();
  wanting_tiles_.clear();
  const Processor &processor = backend_.processor();
  for (int k = 0; k < size(); ++k) {
    Term &term = terms_[k];
    const Field &field = term.field;
    for (int s = 0; s < 2; ++s) term.sites[s] = neighborhood_.site_count(term.side[s]);
    if (term.quantity >= 0) {
      plan_order(term);
      continue;
    }
    const auto [fewer, more] = std::minmax(term.sites[0], term.sites[1]);
    const bool tiles_pay = fewer >= processor.least_for_tiles + more / processor.tile_ratio;
    term.wants_tiles = field.path == Path::tiles || (field.path == Path::automatic && tiles_pay);
    term.obstacle = term.wants_tiles ? obstacle_to_tiles(term, box) : nullptr;
    if (term.wants_tiles && term.obstacle == nullptr &&
        (neighborhood_.has_repeats(term.side[0]) || neighborhood_.has_repeats(term.side[1])))
      term.obstacle = "tiles can't serve a side that repeats a site";
    if (term.wants_tiles && (term.obstacle == nullptr || term.obstacle == too_narrow))
      wanting_tiles_.push_back(k);

    term.view = {};
    term.view.linear = term.linear;
    term.view.over_pairs = term.over_pairs;
    term.view.periodic = field.periodic;
    term.view.cutoff = field.cutoff();
    term.view.evaluator = field.distance ? AnyEvaluator(Distance{*field.distance})
                                         : AnyEvaluator(formulas_.for_kernels(field.function));
    term.view.on_tiles = term.wants_tiles && term.obstacle == nullptr;
    term.mixed = term.rows_are_shared = false;
    neighborhood_.want_nearest_images(field.cutoff());
    if (term.view.on_tiles) {
      plan_tiles(term, box);
      on_tiles_.push_back(k);
    } else {
      plan_walk(term, box);
    }
  }
  const auto linear_walks = std::count_if(terms_.begin(), terms_.end(), [](const Term &term) {
    return term.rows_are_shared && term.linear && !term.over_pairs;
  });
  sum_row_gradients_ = linear_walks > 0 && linear_walks == neighborhood_.sets().uses_of_shared();
}

void Terms::plan_order(Term &term) const
{
  term.view = {};
  term.view.of_order = true;
  term.view.rows = term.view.columns = network_[term.quantity].set;
  term.view.cutoff = term.field.cutoff();
  term.wants_tiles = false;
  term.obstacle = nullptr;
  for (const PairPlan &plan : network_.pairs(term.quantity)) {
    term.wants_tiles = term.wants_tiles || plan.wants_tiles;
    if (plan.wants_tiles && plan.list < 0)
      term.obstacle = plan.cutoff == no_cutoff ? without_cutoff : too_narrow;
    // The survey goes by the longest pairs of its own sites.
    if (plan.rows == term.view.rows && plan.cutoff == term.view.cutoff)
      term.view.columns = plan.columns;
  }
}

void Terms::plan_tiles(Term &term, const Box &box)
{
  const Field &field = term.field;
  // In a still larger box, the padding of a scattered cluster could list pairs that wrap the grid.
  const bool compact = box.distance_bound(box.lo) < 1000 * field.cutoff();
  term.mixed = backend_.processor().is_device && field.mixed && term.allows_float && compact;
  int set[2];
  for (int s = 0; s < 2; ++s)
    set[s] = neighborhood_.sets().use(term.side[s], field.exclude_molecules, Scope::with_halo);
  term.view.rows = set[0];
  term.view.columns = set[1];
  for (int s = 0; s < term.sweeps(); ++s)
    term.list[s] = neighborhood_.use_tiles(set[s], set[1 - s], field.cutoff(), term.mixed);
}

// The smaller side is copied to every rank, and meets each rank's share of the other.
void Terms::plan_walk(Term &term, const Box &box)
{
  const Field &field = term.field;
  // Where only the total counts, the few sites go looking for the many.
  const int row_side = term.linear && !field.distance && term.sites[1] < term.sites[0] ? 1 : 0;
  const int column_side = 1 - row_side;
  term.rows_are_shared = ranks_.size() > 1 && term.sites[row_side] < term.sites[column_side];
  SiteSets &sets = neighborhood_.sets();
  TermView &view = term.view;
  view.rows = sets.use(term.side[row_side], field.exclude_molecules,
                       term.rows_are_shared ? Scope::all : Scope::own);
  view.columns = sets.use(term.side[column_side], field.exclude_molecules,
                          term.rows_are_shared ? Scope::own : Scope::all);
  if (field.pairs) {
    list_partners(term);
    return;
  }
  const bool cells_pay = view.cutoff != no_cutoff &&
                         term.sites[column_side] >= backend_.processor().least_for_cells &&
                         covered_share(box, view.cutoff) < 0.7;
  if (cells_pay) {
    sets.want_cells(view.columns, view.cutoff);
    neighborhood_.note_walk(term.sites[row_side] * covered_share(box, view.cutoff));
  }
  view.each_pair_once = !cells_pay && term.linear && !field.distance && view.rows == view.columns;
}

void Terms::list_partners(Term &term)
{
  const PairList &pairs = *term.field.pairs;
  const std::vector<int> &places = neighborhood_.roster().members(term.side[0].front()).place;
  TermView &view = term.view;
  view.each_pair_once = term.linear;
  std::vector<std::int64_t> first{0};
  std::vector<int> partners;
  for (const int row : places) {
    for (std::int64_t k = pairs.first[row]; k < pairs.first[row + 1]; ++k)
      if (!view.each_pair_once || pairs.partner[k] > row) partners.push_back(pairs.partner[k]);
    first.push_back(static_cast<std::int64_t>(partners.size()));
  }
  term.partner.reserve(1); // Its address marks the term as listed.
  view.first_partner = term.first_partner.assign(first);
  view.partner = term.partner.assign(partners);
}

bool Terms::plan_suits(const Box &box) const
{
  return std::all_of(wanting_tiles_.begin(), wanting_tiles_.end(), [&](int k) {
    return terms_[k].view.on_tiles != is_too_narrow(box, terms_[k].view.cutoff);
  });
}

std::vector<int> Terms::lists(int k) const
{
  const Term &term = terms_[k];
  if (term.view.on_tiles) return {term.list, term.list + term.sweeps()};
  std::vector<int> lists;
  if (term.quantity < 0) return lists;
  for (const PairPlan &plan : network_.pairs(term.quantity)) {
    if (plan.list < 0 || std::find(lists.begin(), lists.end(), plan.list) != lists.end()) continue;
    const bool is_own = plan.rows == term.view.rows && plan.columns == term.view.columns;
    lists.insert(is_own ? lists.begin() : lists.end(), plan.list);
  }
  return lists;
}

std::string Terms::problem(int k) const
{
  const Term &term = terms_[k];
  if (term.quantity >= 0) return network_.problem(term.quantity);
  for (const std::vector<int> &side : term.side) {
    for (const int part : side) {
      std::string problem = neighborhood_.shared().problem(part);
      if (problem.empty()) continue;
      if (!term.field.pairs) return problem;
      const PairList &pairs = *term.field.pairs;
      return "pairs file " + pairs.file + ", line " +
             std::to_string(pairs.first_line[neighborhood_.roster().members(part).missing]) + ": " +
             problem;
    }
  }
  return "";
}

} // namespace gpucoord
