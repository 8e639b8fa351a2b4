#include "colvar/order/chain.h"

#include "core/failure.h"

#include <algorithm>

namespace gpucoord {
namespace {

bool same(const SiteList &a, const SiteList &b) { return !(a < b) && !(b < a); }
bool same(const Reduction &a, const Reduction &b) { return a.tied() == b.tied(); }

bool same(const Shell &a, const Shell &b)
{
  const auto has_equal = [&](const auto &evaluator) {
    const auto *other = std::get_if<std::decay_t<decltype(evaluator)>>(&b.evaluator);
    return other != nullptr && evaluator.tied() == other->tied();
  };
  return a.neighbors == b.neighbors && std::visit(has_equal, a.evaluator) && a.table == b.table;
}

struct SameOperation {
  bool operator()(const PlainSites &a, const PlainSites &b) const
  {
    return a.exclude_molecules == b.exclude_molecules && same(a.sites, b.sites);
  }
  bool operator()(const BondSum &a, const BondSum &b) const
  {
    return a.function.tied() == b.function.tied() &&
           std::equal(a.shells.begin(), a.shells.end(), b.shells.begin(), b.shells.end(),
                      [](const Shell &x, const Shell &y) { return same(x, y); });
  }
  bool operator()(const Region &a, const Region &b) const
  {
    return a.outside == b.outside && same(a.origin, b.origin) &&
           std::equal(
               a.bound.begin(), a.bound.end(), b.bound.begin(),
               [](const auto &x, const auto &y) { return x && y ? same(*x, *y) : !x && !y; });
  }
  bool operator()(const Filter &a, const Filter &b) const
  {
    return a.judge == b.judge && same(a.bound, b.bound);
  }
  bool operator()(const Cluster &a, const Cluster &b) const
  {
    return a.cutoff == b.cutoff && a.rank == b.rank && a.counts_sites == b.counts_sites &&
           a.absent_are_alone == b.absent_are_alone;
  }
  bool operator()(const Presence &a, const Presence &b) const
  {
    return a.scales_values == b.scales_values;
  }
  template <class A, class B> bool operator()(const A & /*a*/, const B & /*b*/) const
  {
    return std::is_same_v<A, B> && std::is_empty_v<A>;
  }
};

template <class Operation> bool is(const Quantity &quantity)
{
  return std::holds_alternative<Operation>(quantity.operation);
}

// Of a quantity that may be const.
template <class Given, class Use> void for_each_input(Given &quantity, const Use &use)
{
  if (quantity.source >= 0) use(quantity.source);
  if (auto *filter = std::get_if<Filter>(&quantity.operation)) use(filter->judge);
  if (auto *bonds = std::get_if<BondSum>(&quantity.operation))
    for (auto &shell : bonds->shells) use(shell.neighbors);
}

template <class Side, class Quantities> std::vector<Side *> sides_of(Quantities &quantities)
{
  std::vector<Side *> sides;
  for (auto &quantity : quantities) {
    if (auto *plain = std::get_if<PlainSites>(&quantity.operation)) sides.push_back(&plain->sites);
    if (auto *region = std::get_if<Region>(&quantity.operation)) sides.push_back(&region->origin);
  }
  return sides;
}

void require_count(const Reduction &bound)
{
  using Kind = Reduction::Kind;
  if (bound.kind != Kind::lessthan && bound.kind != Kind::morethan && bound.kind != Kind::between)
    throw Failure("a weight must come from lessthan, morethan or between");
}

bool is_centrosymmetric(const std::vector<Vec3d> &points)
{
  const auto copies = [&](const Vec3d &of) {
    return std::count_if(points.begin(), points.end(),
                         [&](const Vec3d &point) { return norm2(point - of) == 0; });
  };
  return std::all_of(points.begin(), points.end(),
                     [&](const Vec3d &point) { return copies(point) == copies(point * -1.0); });
}

} // namespace

void Chain::check_bonds(int source, const BondSum &bonds) const
{
  for (const Shell &shell : bonds.shells) {
    if (sites_of(shell.neighbors).exclude_molecules != sites_of(source).exclude_molecules)
      throw Failure("sites and their neighbours must both have 'exclude molecule', or neither");
    if (std::holds_alternative<Local>(shell.evaluator) &&
        vector_width(shell.neighbors) != vector_width(source))
      throw Failure("sites and their neighbours must have vectors of the same degree, or none");
  }
}

void Chain::check(const Quantity &quantity) const
{
  for_each_input(quantity, [&](int input) {
    if (is<Alignment>(quantities_.at(input)))
      throw Failure(
          "a global order parameter has no value for each site, so it can't feed another");
  });
  if (const auto *bonds = std::get_if<BondSum>(&quantity.operation))
    check_bonds(quantity.source, *bonds);
  if ((is<UnitVectors>(quantity) || is<Alignment>(quantity)) && vector_width(quantity.source) == 0)
    throw Failure("a dot product or a global Q needs Steinhardt's vectors, or their average");
  if (const auto *filter = std::get_if<Filter>(&quantity.operation)) {
    require_count(filter->bound);
    if (start_of(filter->judge) != start_of(quantity.source))
      throw Failure("a filter must have the same sites as what it weights");
  }
  if (const auto *region = std::get_if<Region>(&quantity.operation))
    for (const std::optional<Reduction> &bound : region->bound)
      if (bound) require_count(*bound);
  if (const auto *cluster = std::get_if<Cluster>(&quantity.operation)) {
    if (cluster->rank < 1 || cluster->rank > most_ranked_clusters)
      throw Failure("a cluster's rank must be from 1 to " + std::to_string(most_ranked_clusters));
    if (!(cluster->cutoff > 0)) throw Failure("a cluster's cutoff must be positive");
  }
}

int Chain::add(Quantity quantity)
{
  check(quantity);
  const auto equal = std::find_if(quantities_.begin(), quantities_.end(), [&](const Quantity &old) {
    return old.source == quantity.source &&
           std::visit(SameOperation{}, old.operation, quantity.operation);
  });
  if (equal != quantities_.end()) return static_cast<int>(equal - quantities_.begin());
  quantities_.push_back(std::move(quantity));
  return size() - 1;
}

int Chain::add_from(const Chain &other, int quantity)
{
  std::vector<char> needed(quantity + 1);
  needed[quantity] = 1;
  for (int k = quantity; k >= 0; --k)
    if (needed[k] != 0) for_each_input(other[k], [&](int input) { needed[input] = 1; });
  if (std::count(needed.begin(), needed.end(), 1) > longest_chain)
    throw Failure("an order parameter can be made of at most " + std::to_string(longest_chain) +
                  " quantities");
  std::vector<int> number(needed.size());
  for (int k = 0; k <= quantity; ++k) {
    if (needed[k] == 0) continue;
    Quantity copy = other[k];
    for_each_input(copy, [&](int &input) { input = number[input]; });
    number[k] = add(std::move(copy));
  }
  return number[quantity];
}

int Chain::add_sites(SiteList sites, bool exclude_molecules)
{
  return add({-1, PlainSites{std::move(sites), exclude_molecules}});
}

int Chain::add_coordination(int source, int neighbors, const Switch &function)
{
  return add({source, BondSum{function, {{neighbors, NeighborCount{}, {}}}}});
}

int Chain::add_cubic_harmonic(int source, int neighbors, const Switch &function,
                              CubicHarmonic harmonic)
{
  return add({source, BondSum{function, {{neighbors, harmonic, {}}}}});
}

int Chain::add_local_average(int source, int neighbors, const Switch &function)
{
  const Local local{std::max(vector_width(source), 1), false};
  return add({source, BondSum{function, {{neighbors, local, {}}}}});
}

int Chain::add_local_dot(int source, int neighbors, const Switch &function)
{
  source = add({source, UnitVectors{}});
  neighbors = add({neighbors, UnitVectors{}});
  return add({source, BondSum{function, {{neighbors, Local{vector_width(source), true}, {}}}}});
}

int Chain::add_steinhardt(int source, int neighbors, const Switch &function, int degree,
                          double scale)
{
  if (degree < 1 || degree > highest_degree)
    throw Failure("the degree must be from 1 to " + std::to_string(highest_degree));
  const BondEvaluator harmonics = degree <= 6 ? BondEvaluator(Harmonics<6>(degree, scale))
                                              : Harmonics<highest_degree>(degree, scale);
  return add({source, BondSum{function, {{neighbors, harmonics, {}}}}});
}

int Chain::add_environment(int source, const std::vector<int> &neighbors, const Switch &function,
                           const std::vector<Reference> &references, double sigma, double lambda)
{
  if (references.empty() || references.size() > Environment::capacity)
    throw Failure("there must be from 1 to " + std::to_string(Environment::capacity) +
                  " reference environments");
  if (!(sigma > 0) || !(lambda > 0)) throw Failure("sigma and lambda must be positive");
  BondSum bonds{function, {}};
  for (std::size_t kind = 0; kind < neighbors.size(); ++kind) {
    Environment environment{static_cast<int>(references.size()), 0.25 / (sigma * sigma), lambda,
                            true};
    std::vector<double> table;
    for (const Reference &reference : references) {
      if (reference.empty()) throw Failure("a reference environment has no neighbour");
      std::vector<Vec3d> points;
      for (const ReferencePoint &point : reference)
        if (point.kind == static_cast<int>(kind)) points.push_back(point.position);
      table.push_back(static_cast<double>(points.size()));
      table.push_back(1 / static_cast<double>(reference.size()));
      for (const Vec3d &point : points) table.insert(table.end(), {point.x, point.y, point.z});
      environment.centrosymmetric = environment.centrosymmetric && is_centrosymmetric(points);
    }
    bonds.shells.push_back({neighbors[kind], environment, std::move(table)});
  }
  if (bonds.shells.empty()) throw Failure("no neighbour is of a kind that the references have");
  return add({source, std::move(bonds)});
}

int Chain::start_of(int quantity) const
{
  while (quantities_[quantity].source >= 0) quantity = quantities_[quantity].source;
  return quantity;
}

const PlainSites &Chain::sites_of(int quantity) const
{
  return std::get<PlainSites>(quantities_[start_of(quantity)].operation);
}

int Chain::vector_width(int quantity) const
{
  for (; quantity >= 0; quantity = quantities_[quantity].source) {
    const Quantity &made = quantities_[quantity];
    if (const auto *bonds = std::get_if<BondSum>(&made.operation))
      return std::visit([](const auto &evaluator) { return evaluator.vector_width(); },
                        bonds->shells.front().evaluator);
    const auto *cluster = std::get_if<Cluster>(&made.operation);
    const auto *presence = std::get_if<Presence>(&made.operation);
    if (is<Alignment>(made) || (cluster != nullptr && cluster->counts_sites) ||
        (presence != nullptr && presence->scales_values))
      break;
  }
  return 0;
}

bool Chain::has_weights(int quantity) const
{
  for (; quantity >= 0; quantity = quantities_[quantity].source) {
    const Quantity &made = quantities_[quantity];
    if (is<Region>(made) || is<Filter>(made) || is<Cluster>(made)) return true;
  }
  return false;
}

std::vector<int> Chain::inputs_of(int quantity) const
{
  std::vector<int> inputs;
  for_each_input(quantities_[quantity], [&](int input) { inputs.push_back(input); });
  return inputs;
}

double Chain::cutoff() const
{
  double longest = 0;
  for (const Quantity &quantity : quantities_) {
    if (const auto *bonds = std::get_if<BondSum>(&quantity.operation))
      longest = std::max(longest, bonds->function.reach());
    if (const auto *cluster = std::get_if<Cluster>(&quantity.operation))
      longest = std::max(longest, cluster->cutoff);
  }
  return longest;
}

bool Chain::has_axes() const
{
  return std::any_of(quantities_.begin(), quantities_.end(), [](const Quantity &quantity) {
    if (const auto *region = std::get_if<Region>(&quantity.operation))
      return region->bound[0] || region->bound[1] || region->bound[2];
    const auto *bonds = std::get_if<BondSum>(&quantity.operation);
    return bonds != nullptr &&
           (std::holds_alternative<CubicHarmonic>(bonds->shells.front().evaluator) ||
            std::holds_alternative<Environment>(bonds->shells.front().evaluator));
  });
}

std::vector<const SiteList *> Chain::sides() const { return sides_of<const SiteList>(quantities_); }
std::vector<SiteList *> Chain::sides() { return sides_of<SiteList>(quantities_); }

Switch sharp_cutoff(double cutoff)
{
  Switch function;
  function.shape.kind = SwitchKind::cubic; // The cheapest, and it is never reached.
  function.d0 = function.cutoff = cutoff;
  return function;
}

} // namespace gpucoord
