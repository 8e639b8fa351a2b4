#include "ops/base/places.h"

namespace gpucoord {

namespace {

// Calls use(body, place) for this rank's share of the sites, or for all of them.
template <class Use> void for_each_body(const Node &node, bool all, const Use &use)
{
  Membership &membership = node.work.neighborhood.membership();
  VirtualBodies &virtuals = node.work.neighborhood.virtuals();
  Word start = 0;
  for (const int part : node.sites().parts) {
    const bool are_atoms = membership.part(part).kind == SitePart::Kind::atoms;
    if (are_atoms) membership.find_places(part);
    std::vector<int> bodies;
    virtuals.add_bodies(part, all, bodies);
    for (std::size_t k = 0; k < bodies.size(); ++k) {
      const auto within = !are_atoms ? static_cast<Word>(virtuals.molecule_of(bodies[k]))
                          : virtuals.are_shared(part, all)
                              ? k
                              : static_cast<Word>(membership.members(part).on_host[k].place);
      use(bodies[k], start + within);
    }
    start += virtuals.site_count(part);
  }
}

} // namespace

void Places::plan() const
{
  for (const int part : node_.sites().parts)
    node_.work.neighborhood.membership().keep_on_host(part);
}

void Places::regroup()
{
  by_body_.assign(node_.work.tables.bodies.first_halo, 0);
  for_each_body(node_, false, [&](int body, Word place) { by_body_[body] = place; });
}

std::vector<int> Places::all_bodies() const
{
  std::vector<int> bodies(count());
  for_each_body(node_, true, [&](int body, Word place) { bodies.at(place) = body; });
  return bodies;
}

std::vector<double> Places::gather(const std::vector<const double *> &columns)
{
  body_of_slot_.resize(node_.count());
  node_.work.backend.download(body_of_slot_.data(), node_.work.neighborhood.sets()[node_.set].body,
                              body_of_slot_.size() * sizeof(int));
  std::vector<double> table(count() * columns.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::vector<double> by_slot = node_.download(columns[column]);
    for (std::size_t slot = 0; slot < by_slot.size(); ++slot)
      if (const int body = body_of_slot_[slot]; node_.work.tables.bodies.is_own(body))
        table.at(by_body_[body] * columns.size() + column) = by_slot[slot];
  }
  node_.work.ranks.sum(table.data(), table.size());
  return table;
}

void Places::put(const std::vector<double> &numbers, std::vector<double> by_slot,
                 double *column) const
{
  for (std::size_t slot = 0; slot < by_slot.size(); ++slot)
    if (const int body = body_of_slot_[slot]; node_.work.tables.bodies.is_own(body))
      by_slot[slot] += numbers[by_body_[body]];
  node_.work.backend.upload(column, by_slot.data(), by_slot.size() * sizeof(double));
}

void Places::write(const std::vector<double> &numbers, double *column) const
{
  put(numbers, std::vector<double>(node_.count()), column);
}

void Places::add(const std::vector<double> &numbers, double *column) const
{
  if (column != nullptr) put(numbers, node_.download(column), column);
}

} // namespace gpucoord
