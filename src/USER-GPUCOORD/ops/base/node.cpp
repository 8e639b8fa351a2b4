#include "ops/base/node.h"

namespace gpucoord {
namespace {

// In a larger box, the padding of a scattered cluster could list pairs that wrap the grid of
// floats.
bool is_compact(const Box &box, double cutoff)
{
  return box.distance_bound(box.lo) < 1000 * cutoff;
}

} // namespace

std::string PairPlan::why_no_tiles() const
{
  if (!wants_tiles || list >= 0) return "";
  return obstacle != nullptr ? obstacle : "tiles can't serve a cutoff of half the box or more";
}

bool PairPlan::can_use_tiles(const Box &box) const
{
  return wants_tiles && obstacle == nullptr && !is_too_narrow(box, cutoff);
}

bool PairPlan::suits(const Box &box) const
{
  return (list >= 0) == can_use_tiles(box) &&
         mixed == (list >= 0 && wants_float && is_compact(box, cutoff));
}

void PairPlan::use_tiles(Neighborhood &neighborhood, const Box &box)
{
  mixed = wants_float && is_compact(box, cutoff);
  list = neighborhood.use_tiles(rows, columns, cutoff, mixed);
}

Node::Node(const NodeSetup &setup)
    : work(setup.work), number(setup.number), inputs(setup.inputs), demand(setup.demand),
      vector_width(setup.vector_width)
{
}

void Node::want_halo(Node &input)
{
  input.has_halo_ = true;
  if (!input.inputs.empty()) want_halo(*input.inputs[0]);
}

void Node::plan_anew(const Box &box)
{
  set = -1;
  pairs.clear();
  problem = work.neighborhood.problem(parts);
  site_count[0] = site_count[1] =
      inputs.empty() ? work.neighborhood.site_count(parts) : inputs[0]->site_count[0];
  if (form == ArrayForm::weighted && (!inputs.empty() || demand.array >= 0)) use_set();
  plan(box);
}

int Node::use_set()
{
  if (set >= 0) return set;
  if (!inputs.empty()) return set = inputs[0]->use_set();
  if (work.neighborhood.has_repeats(parts))
    problem = "the sites of an order parameter must all differ, but one is listed twice";
  return set = work.neighborhood.sets().use(parts, excludes_molecules,
                                            has_halo_ ? Scope::with_halo : Scope::own);
}

int Node::teams() const
{
  const Processor &processor = work.backend.processor();
  return std::min(ceil_div(count(), processor.least_span), processor.teams);
}

std::vector<int> Node::atoms() const
{
  const SetView &rows = work.neighborhood.sets()[set];
  std::vector<int> bodies(rows.count);
  work.backend.download(bodies.data(), is_on_points() ? rows.member : rows.body,
                        bodies.size() * sizeof(int));
  for (int &body : bodies) body = work.neighborhood.virtuals().atom_of(body);
  return bodies;
}

std::vector<double> Node::download(const double *numbers) const
{
  std::vector<double> copy(count(), 1);
  if (numbers != nullptr) work.backend.download(copy.data(), numbers, copy.size() * sizeof(double));
  return copy;
}

void Node::plan_pairs(const Box &box, int rows, int columns, double cutoff)
{
  PairPlan plan{rows, columns, cutoff, rows == columns, demand.path != Path::points};
  if (cutoff == no_cutoff) plan.obstacle = "tiles can't serve without a cutoff";
  work.neighborhood.want_nearest_images(cutoff);
  if (plan.can_use_tiles(box)) {
    plan.use_tiles(work.neighborhood, box);
  } else {
    // Cells need a size, even where there is no cutoff.
    const double cell = std::min(cutoff, norm(box.bounding_size()));
    for (const int side : {rows, columns}) work.neighborhood.sets().want_whole(side, cell);
  }
  pairs.push_back(plan);
}

void Node::plan_bonds(const Box &box, int rows, int columns, double cutoff)
{
  plan_pairs(box, rows, columns, cutoff);
  if (pairs.back().list >= 0) work.neighborhood.want_rows(pairs.back().list);
}

Neighbors Node::neighbors(const PairPlan &plan) const
{
  if (plan.list < 0) return {plan.rows, plan.columns, plan.cutoff, {}, {}};
  const TileList &list = work.neighborhood.list(plan.list);
  return {plan.rows, plan.columns, plan.cutoff, list.view().tiles, list.expanded()};
}

BondPass Node::bond_pass(const PairPlan &plan, BondRole role, bool virial) const
{
  BondPass pass;
  pass.role = role;
  pass.neighbors = neighbors(plan);
  pass.row_count = work.neighborhood.sets()[plan.rows].count;
  pass.column_count = work.neighborhood.sets()[plan.columns].count;
  pass.value = array.value;
  pass.engaged = &work.tables.backward->nodes_are_engaged;
  pass.gradient = work.gradient.at(plan.rows);
  pass.virial = virial ? work.virial : nullptr;
  constexpr int waves = 2; // Of teams, that have their registers at once.
  if (role != BondRole::site_adjoints)
    pass.sharers = work.backend.processor().sharers_for(pass.row_count, most_bond_sharers, waves);
  return pass;
}

void Node::fill_halo(int of_set, double *data, int width) const
{
  if (data != nullptr)
    work.neighborhood.sets().exchange_values({{of_set, Layout::by_column, data}}, width);
}

void Node::add_up_ranks(Buffer<double> &numbers, std::size_t how_many) const
{
  if (work.ranks.size() == 1) return;
  std::vector<double> on_host;
  numbers.read(on_host, how_many);
  work.ranks.sum(on_host.data(), how_many);
  numbers.write(on_host, 0);
}

} // namespace gpucoord
