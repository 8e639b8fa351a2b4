#include "neighbor/shared_bodies.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {
namespace {

using Kind = SitePart::Kind;

// Of a node in a centre's tree. Most molecules then take one node.
constexpr int most_children = 16;

} // namespace

SharedBodies::SharedBodies(Backend &backend, Mailbox &mailbox, Communicator &ranks, Roster &roster,
                           SiteTables &tables)
    : backend_(backend), mailbox_(mailbox), ranks_(ranks), roster_(roster), tables_(tables),
      site_(backend), total_(backend), molecule_(backend), rule_(backend), member_(backend),
      atom_(backend), first_share_(backend), share_(backend), node_(backend), node_sum_(backend),
      gradient_(backend)
{
}

// They never change, so they are uploaded once.
const double *SharedBodies::held_masses_of(const SitePart &part)
{
  const std::vector<double> *masses = part.held_masses.get();
  if (masses == nullptr || masses->empty()) return nullptr;
  if (const auto found = held_masses_.find(masses); found != held_masses_.end())
    return found->second.data();
  Buffer<double> uploaded(backend_);
  uploaded.assign(*masses);
  return held_masses_.emplace(masses, std::move(uploaded)).first->second.data();
}

int SharedBodies::add(int part, SharedRule rule, int home)
{
  const int shared = count();
  rule.held_mass = held_masses_of(roster_.part(part));
  rules_.push_back(rule);
  part_of_.push_back(part);
  home_.push_back(home);
  copied_atom_.push_back(-1);
  // The ranks' keys are added up.
  keys_.push_back(rule.rule != Rule::copy && ranks_.rank() == 0 ? key_of_shared(shared) : 0);
  molecules_.push_back(0);
  return shared;
}

void SharedBodies::add_centre(int shared, const std::vector<int> &bodies)
{
  const auto begin = static_cast<int>(members_.size());
  members_.insert(members_.end(), bodies.begin(), bodies.end());
  if (!bodies.empty()) centres_.push_back({shared, begin, static_cast<int>(members_.size())});
}

void SharedBodies::begin_plan()
{
  rules_.clear();
  part_of_.clear();
  home_.clear();
  copied_atom_.clear();
  keys_.clear();
  molecules_.clear();
  centres_.clear();
  members_.clear();
  shares_.clear();
  placed_points_.clear();
  sites_of_part_.assign(roster_.size(), {});
  copies_of_part_.assign(roster_.size(), -1);
  lacks_molecules_.assign(roster_.size(), 0);

  for (int k = 0; k < roster_.size(); ++k)
    if (roster_.part(k).kind == Kind::point)
      sites_of_part_[k] = {add(k, {Rule::given, true}, 0), 1};
  point_count_ = count();

  for (int k = 0; k < roster_.size(); ++k) {
    const SitePart &part = roster_.part(k);
    const Members &members = roster_.members(k);
    if (!part.is_centred() || members.total == 0) continue;
    if (!part.inner.empty()) {
      add_centre_of_centres(k);
      continue;
    }
    if (part.kind == Kind::molecule_centres || part.whole == Whole::by_chain) {
      add_ordered_centres(k);
      continue;
    }
    const int shared =
        add(k, {Rule::by_flags, part.equal_weights, part.whole == Whole::as_stored}, 0);
    sites_of_part_[k] = {shared, 1};
    add_centre(shared, members.atom);
    for (const int atom : members.atom) shares_.emplace_back(atom, shared);
  }
}

// Chains and molecules need the members of all ranks in one order.
void SharedBodies::add_ordered_centres(int k)
{
  roster_.find_places(k);
  const SitePart &part = roster_.part(k);
  const Members &members = roster_.members(k);
  const bool by_molecule = part.kind == Kind::molecule_centres;
  const bool chained = part.whole == Whole::by_chain;
  const auto total = static_cast<int>(members.total);

  std::vector<std::array<double, 2>> rank_in_list(total); // The molecule, then the ID or the place.
  std::vector<int> atom_at(total, -1);
  for (std::size_t m = 0; m < members.atom.size(); ++m) {
    const int atom = members.atom[m];
    const bool by_id = chained && part.ids.empty();
    atom_at[members.place[m]] = atom;
    rank_in_list[members.place[m]] = {
        static_cast<double>(by_molecule ? roster_.molecule(atom) : 1),
        static_cast<double>(by_id ? roster_.id(atom) : members.place[m])};
  }
  ranks_.sum(rank_in_list.front().data(), 2 * rank_in_list.size());
  std::vector<int> order(total);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return rank_in_list[a] < rank_in_list[b]; });
  if (rank_in_list[order.front()][0] <= 0) {
    lacks_molecules_[k] = 1;
    return;
  }

  // Each link of a chain needs the one before it, which may be another rank's.
  const bool from_copies = chained && ranks_.size() > 1;
  const int first_body = from_copies ? tables_.bodies.atoms.count() + first_copy(k) : 0;
  Range &sites = sites_of_part_[k];
  sites.first = count();
  std::vector<int> bodies;
  for (int next = 0; next < total; ++sites.count) {
    const double molecule = rank_in_list[order[next]][0];
    const int shared = add(k, {chained ? Rule::by_chain : Rule::by_flags, part.equal_weights},
                           atom_at[order[next]] >= 0 ? ranks_.rank() : -1);
    bodies.clear();
    for (; next < total && rank_in_list[order[next]][0] == molecule; ++next) {
      const int atom = atom_at[order[next]];
      if (atom >= 0) shares_.emplace_back(atom, shared);
      if (from_copies || atom >= 0) bodies.push_back(from_copies ? first_body + order[next] : atom);
    }
    add_centre(shared, bodies);
  }
}

void SharedBodies::add_centre_of_centres(int k)
{
  const SitePart &part = roster_.part(k);
  const Members &members = roster_.members(k);
  std::vector<int> atom_at(members.total, -1);
  for (std::size_t m = 0; m < members.atom.size(); ++m) atom_at[members.place[m]] = members.atom[m];
  const int atoms = tables_.bodies.atoms.count();
  const int first_body = ranks_.size() > 1 ? atoms + first_copy(k) : -1;
  const int outer =
      add(k, {Rule::by_chain, part.equal_weights}, atom_at[0] >= 0 ? ranks_.rank() : -1);
  sites_of_part_[k] = {outer, 1};
  std::vector<int> centres;
  int place = 0;
  for (const auto &[size, equal_weights] : part.inner) {
    const int shared = add(k, {Rule::by_chain, equal_weights, false, outer}, -1);
    std::vector<int> bodies;
    for (const int end = place + size; place < end; ++place) {
      if (atom_at[place] >= 0) shares_.emplace_back(atom_at[place], shared);
      bodies.push_back(first_body >= 0 ? first_body + place : atom_at[place]);
    }
    add_centre(shared, bodies);
    centres.push_back(atoms + shared);
  }
  add_centre(outer, centres);
}

int SharedBodies::first_copy(int k)
{
  if (copies_of_part_[k] >= 0) return copies_of_part_[k];
  roster_.find_places(k);
  const Members &members = roster_.members(k);
  const int first = copies_of_part_[k] = count();
  for (std::int64_t place = 0; place < members.total; ++place) add(k, {Rule::copy, false}, -1);
  for (std::size_t m = 0; m < members.atom.size(); ++m) {
    const int atom = members.atom[m];
    const int shared = first + members.place[m];
    copied_atom_[shared] = atom;
    keys_[shared] = key_of_atom(ranks_.rank(), atom);
    if (roster_.needs().molecules) molecules_[shared] = static_cast<double>(roster_.molecule(atom));
    add_centre(shared, {atom});
    shares_.emplace_back(atom, shared);
  }
  return first;
}

std::int64_t SharedBodies::site_count(int part) const
{
  return roster_.part(part).kind == Kind::atoms ? roster_.members(part).total
                                                : sites_of_part_[part].count;
}

void SharedBodies::add_bodies(int part, bool all, std::vector<int> &bodies)
{
  const Members &members = roster_.members(part);
  if (!has_sites_of(part, all)) {
    bodies.insert(bodies.end(), members.atom.begin(), members.atom.end());
    return;
  }
  const Range sites = roster_.part(part).kind == Kind::atoms
                          ? Range{first_copy(part), static_cast<int>(members.total)}
                          : sites_of_part_[part];
  for (int shared = sites.first; shared < sites.first + sites.count; ++shared)
    if (all || home_[shared] == ranks_.rank())
      bodies.push_back(tables_.bodies.atoms.count() + shared);
}

std::string SharedBodies::problem(int k) const
{
  const SitePart &part = roster_.part(k);
  const Members &members = roster_.members(k);
  if (members.missing >= 0)
    return "there is no atom " + std::to_string(members.missing_id) +
           (part.bit != 0 ? " in group '" + part.group + "'" : "");
  if (part.kind == Kind::centre && members.total == 0)
    return part.name() + " is empty, so it has no centre";
  if (lacks_molecules_[k] != 0)
    return "'per molecule' needs molecule IDs, but " + part.name() + " has an atom without one";
  return "";
}

std::string SharedBodies::massless_problem(int shared) const
{
  return roster_.part(part_of_[shared]).name() + " has no mass, so it has no centre";
}

int SharedBodies::atom_of(int body) const
{
  const int shared = body - tables_.bodies.atoms.count();
  return shared < 0 ? body : shared < count() ? copied_atom_[shared] : -1;
}

int SharedBodies::round_of(int shared) const
{
  if (rules_[shared].rule != Rule::by_chain) return 0;
  return rules_[shared].outer < 0 && !roster_.part(part_of_[shared]).inner.empty() ? 2 : 1;
}

void SharedBodies::plant_trees(int round)
{
  std::vector<Centre> growing;
  for (const Centre &centre : centres_)
    if (round_of(centre.shared) == round) growing.push_back(centre);
  std::vector<SlotRange> &levels = levels_[round];
  levels.clear();
  const auto next_node = [&] { return static_cast<int>(nodes_.size()); };
  while (!growing.empty()) {
    const int level_begin = next_node();
    std::vector<Centre> above;
    for (const Centre &centre : growing) {
      const int first = next_node();
      const bool is_root = centre.end - centre.begin <= most_children;
      for (int begin = centre.begin; begin < centre.end; begin += most_children)
        nodes_.push_back({centre.shared, begin, std::min(begin + most_children, centre.end),
                          begin == centre.begin, is_root});
      if (!is_root) above.push_back({centre.shared, first, next_node()});
    }
    levels.push_back({level_begin, next_node()});
    growing = std::move(above);
  }
}

void SharedBodies::upload_shares()
{
  std::sort(shares_.begin(), shares_.end());
  std::vector<int> atoms;
  std::vector<int> first;
  std::vector<int> shares;
  for (const auto &[atom, shared] : shares_) {
    if (atoms.empty() || atoms.back() != atom) {
      atoms.push_back(atom);
      first.push_back(static_cast<int>(shares.size()));
    }
    shares.push_back(shared);
  }
  if (!atoms.empty()) first.push_back(static_cast<int>(shares.size()));
  sharing_atoms_ = static_cast<int>(atoms.size());
  tables_.shared.atom = atom_.assign(atoms);
  tables_.shared.first_share = first_share_.assign(first);
  tables_.shared.share = share_.assign(shares);
}

void SharedBodies::finish_plan()
{
  ranks_.widen(std::size_t{4} * count());
  if (count() > 0) ranks_.sum(keys_.data(), keys_.size());
  if (count() > 0 && roster_.needs().molecules) ranks_.sum(molecules_.data(), molecules_.size());
  std::vector<Site> sites;
  sites.reserve(keys_.size());
  for (const double key : keys_) sites.push_back({{}, key});
  nodes_.clear();
  for (int round = 0; round < 3; ++round) plant_trees(round);

  tables_.bodies.shared = site_.assign(sites);
  tables_.bodies.shared_molecule = molecule_.assign(molecules_);
  tables_.bodies.first_halo = tables_.bodies.atoms.count() + count();
  SharedTables &shared = tables_.shared;
  shared.rule = rule_.assign(rules_);
  shared.member = member_.assign(members_);
  shared.node = node_.assign(nodes_);
  shared.node_sum = node_sum_.reserve(nodes_.size());
  shared.total = total_.reserve(count());
  shared.gradient = gradient_.reserve(count());
  shared.has_masses = roster_.needs().masses;
  shared.is_whole = ranks_.size() == 1;
  upload_shares();
}

void SharedBodies::sum_centres(int round)
{
  Stage stage = Stage::sum_members;
  for (const SlotRange &level : levels_[round])
    backend_.enqueue(
        {std::exchange(stage, Stage::join_sums), level.end - level.begin, level.begin});
}

void SharedBodies::sum_parts(const std::vector<Vec3d> &points)
{
  bool moved = static_cast<int>(placed_points_.size()) != point_count_;
  placed_points_.resize(point_count_);
  for (int shared = 0; shared < point_count_; ++shared) {
    const Vec3d position = points[part_of_[shared]] - tables_.bodies.origin;
    moved = moved || norm2(position - placed_points_[shared].position) != 0;
    placed_points_[shared] = {position, key_of_shared(shared)};
  }
  if (moved) mailbox_.post(site_.data(), placed_points_.data(), point_count_ * sizeof(Site));

  if (are_in_parts()) total_.assign_zeros(count());
  sum_centres(0);
  if (!are_in_parts()) return;
  total_.read(host_totals_, count());
  ranks_.sum(&host_totals_.front().position.x, 4 * host_totals_.size());
}

void SharedBodies::place()
{
  if (are_in_parts()) {
    total_.assign(host_totals_);
    backend_.enqueue({Stage::place_shared, count()});
  }
  sum_centres(1);
  sum_centres(2);
}

void SharedBodies::clear_gradients() { backend_.enqueue({Stage::clear_shared, count()}); }

void SharedBodies::spread_gradients(bool whole)
{
  if (!whole && ranks_.size() > 1 && count() > 0) {
    gradient_.read(host_gradients_, count());
    ranks_.sum(&host_gradients_.front().x, 3 * host_gradients_.size());
    gradient_.assign(host_gradients_);
  }
  backend_.enqueue({Stage::spread_shared, sharing_atoms_});
}

std::vector<PointGradient> SharedBodies::point_gradients() const
{
  std::vector<Vec3d> gradients;
  gradient_.read(gradients, point_count_);
  std::vector<PointGradient> points;
  points.reserve(point_count_);
  for (int k = 0; k < point_count_; ++k)
    points.push_back({placed_points_[k].position + tables_.bodies.origin, gradients[k],
                      roster_.part(part_of_[k]).is_anchored});
  return points;
}

} // namespace gpucoord
