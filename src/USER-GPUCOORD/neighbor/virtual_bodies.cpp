// Makes the virtual bodies anew after a regrouping. virtual_motion.cpp has their part in a step.
#include "neighbor/virtual_bodies.h"

#include <algorithm>

namespace gpucoord {
namespace {

using Kind = SitePart::Kind;

// Fewer centres ride in an all-reduce at no cost, which is less than that of two exchanges.
constexpr int least_owned_centres = 64;

} // namespace

VirtualBodies::VirtualBodies(Backend &backend, Mailbox &mailbox, Communicator &ranks,
                             Membership &membership, SiteTables &tables)
    : backend_(backend), mailbox_(mailbox), ranks_(ranks), membership_(membership), tables_(tables),
      trees_(backend), site_(backend), total_(backend), shared_totals_(backend, true),
      molecule_(backend), rule_(backend), gradient_(backend)
{
}

void VirtualBodies::note_side(const std::vector<int> &parts)
{
  parts_.resize(membership_.size());
  const auto is_plain_centre = [&](int k) {
    return membership_.part(k).kind == Kind::centre && membership_.part(k).inner.empty();
  };
  const bool are_many =
      std::count_if(parts.begin(), parts.end(), is_plain_centre) >= least_owned_centres;
  for (const int k : parts)
    if (membership_.part(k).kind == Kind::molecule_centres || (are_many && is_plain_centre(k)))
      parts_[k].is_owned = has_owned_ = true;
}

// They never change, so they are uploaded once.
const double *VirtualBodies::held_masses_of(const SitePart &part)
{
  const std::vector<double> *masses = part.held_masses.get();
  if (masses == nullptr || masses->empty()) return nullptr;
  if (const auto found = held_masses_.find(masses); found != held_masses_.end())
    return found->second.data();
  Buffer<double> uploaded(backend_);
  uploaded.assign(*masses);
  return held_masses_.emplace(masses, std::move(uploaded)).first->second.data();
}

int VirtualBodies::add(int k, Rule rule, int home)
{
  const SitePart &part = membership_.part(k);
  const bool is_complete = rule == Rule::given || rule == Rule::chain || ranks_.size() == 1;
  rules_.push_back({rule, part.equal_weights, rule == Rule::sum && part.whole == Whole::by_flags,
                    is_complete, k, -1, held_masses_of(part)});
  info_.push_back({home});
  // The keys of shared bodies are added up over the ranks.
  const bool names_it = rule != Rule::copy && ranks_.rank() == 0;
  keys_.push_back(names_it ? key_of_shared(count() - 1 - first_shared_) : 0);
  molecules_.push_back(0);
  return count() - 1;
}

std::vector<CentreMember> VirtualBodies::members_of_owned()
{
  std::vector<CentreMember> members;
  for (int k = 0; k < membership_.size(); ++k) {
    if (!parts_[k].is_owned) continue;
    const SitePart &part = membership_.part(k);
    const bool by_molecule = part.kind == Kind::molecule_centres;
    for (const Member &member : membership_.members(k).on_host) {
      if (by_molecule && member.molecule <= 0)
        ++parts_[k].without_molecule;
      else
        members.push_back({static_cast<double>(k),
                           static_cast<double>(by_molecule ? member.molecule : 0),
                           static_cast<double>(part.ids.empty() ? member.id : member.place),
                           static_cast<double>(member.atom)});
    }
  }
  return members;
}

void VirtualBodies::add_owned_centre(int k, const std::vector<int> &members, double molecule)
{
  const bool chained = membership_.part(k).whole == Whole::by_chain;
  const int centre = add(k, chained ? Rule::chain : Rule::sum, ranks_.rank());
  if (parts_[k].count++ == 0) parts_[k].first = centre;
  rules_[centre].is_complete = true;
  info_[centre].molecule = molecule;
  keys_[centre] = key_of_atom(ranks_.rank(), atoms() + centre);
  trees_.add_centre(Round::owned, centre, members);
  for (const int member : members) trees_.add_share(Handover::owned, member, centre);
}

void VirtualBodies::add_owned_centres()
{
  CentreHomes homes(members_of_owned(), ranks_, [&](int k, std::size_t members) {
    return static_cast<std::int64_t>(members) == membership_.members(k).total;
  });
  sent_counts_ = std::move(homes.sent.counts);
  received_counts_ = std::move(homes.received_counts);
  for (const CentreMember &member : homes.sent.items) {
    const auto k = static_cast<int>(member.part);
    const int copy = add(k, Rule::copy);
    rules_[copy].unwraps = membership_.part(k).whole == Whole::by_flags;
    trees_.add_centre(Round::sent, copy, {static_cast<int>(member.atom)});
    trees_.add_share(Handover::sent, static_cast<int>(member.atom), copy);
  }
  sent_ = count();
  for (const CentreMember &member : homes.at_home)
    if (member.atom < 0) add(static_cast<int>(member.part), Rule::copy);
  received_ = count() - sent_;

  std::vector<int> members;
  for (auto next = homes.at_home.begin(); next != homes.at_home.end(); members.clear()) {
    const CentreMember first = *next;
    for (; next != homes.at_home.end() && next->is_with(first); ++next)
      members.push_back(
          static_cast<int>(next->atom >= 0 ? next->atom : atoms() + sent_ - 1 - next->atom));
    const auto k = static_cast<int>(first.part);
    const auto [from, to] = membership_.part(k).ends;
    if (from == 0)
      add_owned_centre(k, members, first.molecule);
    else if (std::max(from, to) > count_of(members))
      ++parts_[k].without_ends;
    else
      for (const int end : {from, to}) add_owned_centre(k, {members[end - 1]}, first.molecule);
  }
}

void VirtualBodies::count_owned_centres()
{
  std::vector<double> counts;
  std::vector<Part *> of_molecules;
  for (int k = 0; k < membership_.size(); ++k) {
    Part &part = parts_[k];
    if (membership_.part(k).kind != Kind::molecule_centres) continue;
    of_molecules.push_back(&part);
    counts.insert(counts.end(),
                  {static_cast<double>(part.count), part.without_molecule, part.without_ends});
  }
  if (!counts.empty()) ranks_.sum(counts.data(), counts.size());
  const double *next = counts.data();
  for (Part *part : of_molecules)
    for (double *count : {&part->total, &part->without_molecule, &part->without_ends})
      *count = *next++;
}

// A centre that is chained, perhaps of other centres. Each link of a chain needs the one before it,
// which may be another rank's, so several ranks work on copies.
void VirtualBodies::add_chains(int k)
{
  membership_.find_places(k);
  const SitePart &part = membership_.part(k);
  const Members &members = membership_.members(k);
  const auto total = static_cast<int>(members.total);
  std::vector<int> atom_at(total, -1);
  std::vector<int> order(total); // Of the places.
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> ids(part.ids.empty() ? total : 0);
  for (const Member &member : members.on_host) {
    atom_at[member.place] = member.atom;
    if (!ids.empty()) ids[member.place] = static_cast<double>(member.id);
  }
  if (!ids.empty()) {
    ranks_.sum(ids.data(), ids.size());
    std::sort(order.begin(), order.end(), [&](int a, int b) { return ids[a] < ids[b]; });
  }

  const int first_body = ranks_.size() > 1 ? atoms() + first_copy(k) : -1;
  const int whole = parts_[k].first =
      add(k, Rule::chain, atom_at[order[0]] >= 0 ? ranks_.rank() : -1);
  auto place = order.begin();
  const auto add_links = [&](int centre, int links) {
    std::vector<int> bodies;
    for (const auto end = place + links; place != end; ++place) {
      if (atom_at[*place] >= 0) trees_.add_share(Handover::shared, atom_at[*place], centre);
      bodies.push_back(first_body >= 0 ? first_body + *place : atom_at[*place]);
    }
    trees_.add_centre(Round::chains, centre, bodies);
  };
  if (part.inner.empty()) add_links(whole, total);
  std::vector<int> centres;
  for (const auto &[links, equal_weights] : part.inner) {
    const int inner = add(k, Rule::chain);
    rules_[inner].equal_weights = equal_weights;
    rules_[inner].outer = whole;
    add_links(inner, links);
    centres.push_back(atoms() + inner);
  }
  trees_.add_centre(Round::outer, whole, centres);
}

bool VirtualBodies::begin()
{
  const std::vector<Part> before = parts_;
  for (Part &part : parts_) part = {part.is_owned};
  trees_.clear();
  rules_.clear();
  info_.clear();
  keys_.clear();
  molecules_.clear();
  placed_points_.clear();
  if (has_owned_) {
    add_owned_centres();
    count_owned_centres();
  }

  first_shared_ = count();
  for (int k = 0; k < membership_.size(); ++k) {
    if (membership_.part(k).kind != Kind::point) continue;
    parts_[k].first = add(k, Rule::given, 0);
    parts_[k].total = parts_[k].count = 1;
  }
  point_count_ = shared_count();

  for (int k = 0; k < membership_.size(); ++k) {
    const SitePart &part = membership_.part(k);
    if (part.kind != Kind::centre || membership_.members(k).total == 0) continue;
    parts_[k].total = 1;
    if (parts_[k].is_owned) continue;
    parts_[k].count = 1;
    if (part.whole == Whole::by_chain || !part.inner.empty()) {
      add_chains(k);
      continue;
    }
    const int centre = parts_[k].first = add(k, Rule::sum, 0);
    std::vector<int> members;
    for (const Member &member : membership_.members(k).on_host) {
      members.push_back(member.atom);
      trees_.add_share(Handover::shared, member.atom, centre);
    }
    trees_.add_centre(Round::partial, centre, members);
  }
  return !std::equal(before.begin(), before.end(), parts_.begin(),
                     [](const Part &a, const Part &b) {
                       return a.total == b.total && a.without_molecule == b.without_molecule &&
                              a.without_ends == b.without_ends;
                     });
}

// Copies a part's atoms, or its centres if they are owned.
int VirtualBodies::first_copy(int k)
{
  Part &part = parts_[k];
  if (part.first_copy >= 0) return part.first_copy;
  const auto fill = [&](int place, int body, double key) {
    const int copy = part.first_copy + place;
    keys_[copy] = key;
    trees_.add_centre(Round::partial, copy, {body});
    trees_.add_share(Handover::shared, body, copy);
    return copy;
  };
  if (!part.is_owned) membership_.find_places(k);
  const std::int64_t total = part.is_owned ? site_count(k) : membership_.members(k).total;
  part.first_copy = count();
  for (std::int64_t place = 0; place < total; ++place) add(k, Rule::copy);
  if (part.is_owned) {
    const int before = total > 1 ? ranks_.sum_before(part.count) : 0;
    for (int c = 0; c < part.count; ++c)
      fill(before + c, atoms() + part.first + c, keys_[part.first + c]);
    return part.first_copy;
  }
  for (const Member &member : membership_.members(k).on_host) {
    const int copy = fill(member.place, member.atom, key_of_atom(ranks_.rank(), member.atom));
    rules_[copy].equal_weights = false; // The centres of centres may want its mass.
    info_[copy].copied_atom = member.atom;
    molecules_[copy] = static_cast<double>(member.molecule);
  }
  return part.first_copy;
}

std::int64_t VirtualBodies::site_count(int part) const
{
  return membership_.part(part).kind == Kind::atoms ? membership_.members(part).total
                                                    : static_cast<std::int64_t>(parts_[part].total);
}

void VirtualBodies::add_bodies(int k, bool all, std::vector<int> &bodies)
{
  const bool are_atoms = membership_.part(k).kind == Kind::atoms;
  const bool are_copies = (are_atoms || parts_[k].is_owned) && are_shared(k, all);
  if (are_atoms && !are_copies) {
    for (const Member &member : membership_.members(k).on_host) bodies.push_back(member.atom);
    return;
  }
  const int first = are_copies ? first_copy(k) : parts_[k].first;
  const auto count = are_copies ? static_cast<int>(site_count(k)) : parts_[k].count;
  for (int body = first; body < first + count; ++body)
    if (all || info_[body].home == ranks_.rank()) bodies.push_back(atoms() + body);
}

void VirtualBodies::finish()
{
  const int shared = shared_count();
  ranks_.widen(std::size_t{4} * shared);
  if (shared > 0) ranks_.sum(&keys_[first_shared_], shared);
  if (shared > 0 && membership_.needs().molecules) ranks_.sum(&molecules_[first_shared_], shared);
  std::vector<Site> sites;
  sites.reserve(keys_.size());
  for (const double key : keys_) sites.push_back({{}, key});
  tables_.bodies.virtuals = site_.assign(sites);
  tables_.bodies.virtual_molecule = molecule_.assign(molecules_);
  tables_.bodies.first_halo = atoms() + count();
  CentreTables &centres = tables_.centres;
  centres.rule = rule_.assign(rules_);
  centres.total = total_.reserve(count());
  if (are_in_parts()) shared_totals_.reserve(shared);
  centres.gradient = gradient_.reserve(count());
  centres.has_masses = membership_.needs().masses;
  trees_.upload(centres);
}

std::string VirtualBodies::problem(int k) const
{
  const SitePart &part = membership_.part(k);
  const Members &members = membership_.members(k);
  if (members.missing >= 0)
    return "there is no atom " + std::to_string(members.missing_id) +
           (part.bit != 0 ? " in group '" + part.group + "'" : "");
  if (part.kind == Kind::centre && members.total == 0)
    return part.name() + " is empty, so it has no centre";
  if (parts_[k].without_molecule != 0)
    return "'per molecule' needs molecule IDs, but " + part.name() + " has an atom without one";
  if (parts_[k].without_ends != 0)
    return "'axis' needs " + std::to_string(std::max(part.ends[0], part.ends[1])) +
           " atoms of each molecule, but " + part.name() + " has a molecule with fewer";
  return "";
}

int VirtualBodies::atom_of(int body) const
{
  const int number = body - atoms();
  return number < 0 ? body : number < count() ? info_[number].copied_atom : -1;
}

} // namespace gpucoord
