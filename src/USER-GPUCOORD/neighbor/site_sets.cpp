#include "neighbor/site_sets.h"

#include "neighbor/set_stages.h"

#include <algorithm>
#include <climits>

namespace gpucoord {
namespace {

constexpr int words_in_site = sizeof(Site) / sizeof(Word);

} // namespace

SiteSets::Set::Set(Backend &backend)
    : halo(backend), body(backend), slot_of_source(backend), reference(backend), pruned_at(backend),
      site(backend), grid_site(backend), cells(backend)
{
}

SiteSets::SiteSets(Backend &backend, Mailbox &mailbox, Communicator &ranks, Membership &membership,
                   VirtualBodies &virtuals, SiteTables &tables)
    : backend_(backend), ranks_(ranks), membership_(membership), virtuals_(virtuals),
      tables_(tables), planner_(backend, mailbox, ranks, tables), member_(backend), view_(backend),
      span_(backend), halo_(backend), sort_scratch_(backend), sites_out_(backend),
      sites_in_(backend), values_out_(backend), values_in_(backend)
{
}

void SiteSets::Counts::clear()
{
  sent.clear();
  received.clear();
  all_sent = all_received = 0;
}

void SiteSets::Counts::add(const HaloPlan &halo)
{
  sent.insert(sent.end(), halo.sent_counts.begin(), halo.sent_counts.end());
  received.insert(received.end(), halo.received_counts.begin(), halo.received_counts.end());
  all_sent += halo.sent;
  all_received += halo.received;
}

void SiteSets::begin_plan()
{
  uses_of_shared_ = 0;
  for (Set &set : sets_) {
    set.in_use = set.mixed = set.whole = false;
    set.cell_cutoff = no_cutoff;
    set.tile_cutoff = 0;
  }
}

int SiteSets::use(const std::vector<int> &parts, bool by_molecule, Scope scope)
{
  if (ranks_.size() == 1) scope = Scope::own;
  const auto is_shared = [&](int part) { return virtuals_.are_shared(part, scope == Scope::all); };
  if (std::any_of(parts.begin(), parts.end(), is_shared)) ++uses_of_shared_;
  const auto [entry, is_new] =
      number_.emplace(std::tuple(parts, by_molecule, scope), static_cast<int>(sets_.size()));
  if (is_new) sets_.emplace_back(backend_);
  Set &set = sets_[entry->second];
  if (std::exchange(set.in_use, true)) return entry->second;

  set.scope = scope;
  set.parts = parts;
  set.by_molecule = by_molecule;
  set.total = 0;
  for (const int part : parts) {
    set.total += static_cast<double>(virtuals_.site_count(part));
    if (membership_.part(part).kind == SitePart::Kind::atoms) set.has_atoms = scope != Scope::all;
    if (parts.size() > 1 || scope == Scope::all) membership_.keep_on_host(part);
  }
  return entry->second;
}

void SiteSets::want_cells(int set, double cutoff)
{
  sets_[set].cell_cutoff = std::min(sets_[set].cell_cutoff, cutoff);
}

void SiteSets::want_tiles(int set, double cutoff, bool mixed)
{
  sets_[set].tile_cutoff = std::max(sets_[set].tile_cutoff, cutoff);
  sets_[set].mixed = sets_[set].mixed || mixed;
}

void SiteSets::want_whole(int set, double cell_cutoff)
{
  want_cells(set, cell_cutoff);
  sets_[set].whole = true;
}

void SiteSets::fill()
{
  std::vector<int> bodies;
  std::vector<std::pair<SetView *, std::size_t>> from_host;
  for (Set &set : sets_) {
    SetView &view = set.view = {};
    if (!set.in_use) continue;
    const std::size_t first = bodies.size();
    std::size_t count = 0;
    if (set.parts.size() == 1 && !membership_.is_on_host(set.parts[0])) {
      view.member = membership_.members(set.parts[0]).on_backend;
      count = membership_.members(set.parts[0]).count;
    } else {
      for (const int part : set.parts) virtuals_.add_bodies(part, set.scope == Scope::all, bodies);
      from_host.emplace_back(&view, first);
      count = bodies.size() - first;
    }
    require_room(count);
    view.count = view.members = static_cast<int>(count);
    view.by_molecule = set.by_molecule;
    view.only_atoms = set.scope != Scope::with_halo &&
                      std::all_of(bodies.begin() + static_cast<std::ptrdiff_t>(first), bodies.end(),
                                  [&](int body) { return body < tables_.bodies.atoms.count(); });
  }
  const int *uploaded = member_.assign(bodies);
  for (const auto &[view, first] : from_host) view->member = uploaded + first;
  // Nothing is written there unless the set is sorted, and it then gets memory of its own.
  for (Set &set : sets_) set.view.body = const_cast<int *>(set.view.member);
}

int SiteSets::sorted_sets(bool from_bins) const
{
  return static_cast<int>(std::count_if(sets_.begin(), sets_.end(), [&](const Set &set) {
    return set.has_cells() && set.view.grid.from_bins == from_bins;
  }));
}

bool SiteSets::lacks_bins(int number) const
{
  const Set &set = sets_[number];
  return set.has_cells() && set.has_atoms && !set.view.grid.from_bins;
}

double SiteSets::shortest_cutoff() const
{
  double shortest = no_cutoff;
  for (const Set &set : sets_)
    shortest = std::min(shortest, set.has_tiles() ? set.tile_cutoff : set.cell_cutoff);
  return shortest;
}

void SiteSets::publish()
{
  std::vector<SetView> views;
  std::vector<Span> spans;
  for (const Set &set : sets_) {
    // Short spans hide the latency of memory, and nothing has to add them up.
    add_spans(backend_.processor(), static_cast<int>(views.size()), set.view.count, spans, 8);
    views.push_back(set.view);
  }
  tables_.set = view_.assign(views);
  const auto same = [](const Span &a, const Span &b) {
    return a.owner == b.owner && a.end == b.end;
  };
  if (std::equal(spans.begin(), spans.end(), spans_.begin(), spans_.end(), same)) return;
  spans_.clear();
  tables_.set_span = span_.assign(spans);
  spans_ = std::move(spans);
}

void SiteSets::plan_halos(double radius)
{
  site_counts_.clear();
  if (std::none_of(sets_.begin(), sets_.end(), [](const Set &set) { return set.has_halo(); }))
    return;
  publish();
  std::vector<HaloPlanner::NumberedSet> with_halo;
  for (std::size_t k = 0; k < sets_.size(); ++k)
    if (sets_[k].has_halo()) with_halo.push_back({static_cast<int>(k), sets_[k].view});
  planner_.share_regions(with_halo);
  for (const HaloPlanner::NumberedSet &numbered : with_halo) {
    Set &set = sets_[numbered.number];
    planner_.plan(numbered, set.whole ? no_cutoff : radius, set.halo);
    require_room(static_cast<std::size_t>(set.view.members) + set.halo.received);
    set.view.count = set.view.members + set.halo.received;
    set.view.first_halo_body =
        tables_.bodies.first_halo + static_cast<int>(site_counts_.all_received);
    set.view.slot_of_source = set.slot_of_source.reserve(set.view.count);
    site_counts_.add(set.halo);
  }
  require_room(site_counts_.all_received);
  tables_.bodies.halo = halo_.reserve(site_counts_.all_received);
  sites_in_.reserve(site_counts_.all_received);
  sites_out_.reserve(site_counts_.all_sent);
}

Exchange SiteSets::halo_messages() const
{
  return {reinterpret_cast<const double *>(sites_out_.data()), &site_counts_.sent,
          reinterpret_cast<double *>(sites_in_.data()), &site_counts_.received, words_in_site};
}

void SiteSets::announce_halos()
{
  if (!site_counts_.sent.empty()) ranks_.announce(halo_messages());
}

void SiteSets::pack_halos()
{
  if (site_counts_.sent.empty()) return;
  Site *next = sites_out_.data();
  for (std::size_t k = 0; k < sets_.size(); ++k) {
    if (!sets_[k].has_halo()) continue;
    const HaloPlan &halo = sets_[k].halo;
    backend_.enqueue(PackSites{static_cast<int>(k), halo.members.data(), next}, halo.sent);
    next += halo.sent;
  }
}

void SiteSets::send_halos(bool packed_by_mark)
{
  if (site_counts_.sent.empty()) return;
  if (packed_by_mark) {
    backend_.await_mark();
  } else {
    pack_halos();
    backend_.finish();
  }
  ranks_.start_exchange(halo_messages());
}

void SiteSets::receive_halos()
{
  ranks_.finish_exchange();
  backend_.enqueue(CopyWords{reinterpret_cast<const Word *>(sites_in_.data()),
                             reinterpret_cast<Word *>(halo_.data())},
                   words_in_site * static_cast<int>(site_counts_.all_received));
}

Exchange SiteSets::value_messages() const
{
  return {values_out_.data(), &value_counts_.sent, values_in_.data(), &value_counts_.received,
          value_width_};
}

void SiteSets::pack_values(const std::vector<ValuesOfSet> &arrays, int width)
{
  value_width_ = width;
  value_counts_.clear();
  for (const ValuesOfSet &array : arrays)
    if (sets_[array.set].has_halo()) value_counts_.add(sets_[array.set].halo);
  if (value_counts_.sent.empty()) return;

  if (std::max(value_counts_.all_sent, value_counts_.all_received) * width > INT_MAX)
    throw Failure("a halo has more numbers than MPI can count: use more ranks");
  const int each = backend_.processor().is_device ? 1 : width;
  double *next = values_out_.reserve(value_counts_.all_sent * width);
  for (const ValuesOfSet &array : arrays) {
    const Set &set = sets_[array.set];
    const int count = set.has_halo() ? set.halo.sent * width : 0;
    backend_.enqueue(PackValues{array, width, each, set.halo.members.data(), next}, count / each);
    next += count;
  }
  values_in_.reserve(value_counts_.all_received * width);
  ranks_.make_room(value_messages());
}

void SiteSets::send_values_after_all_reduce()
{
  if (value_counts_.sent.empty()) return;
  ranks_.announce(value_messages());
  ranks_.exchange(value_messages());
}

void SiteSets::place_values(const std::vector<ValuesOfSet> &arrays, int width)
{
  const int each = backend_.processor().is_device ? 1 : width;
  const double *next = values_in_.data();
  for (const ValuesOfSet &array : arrays) {
    const Set &set = sets_[array.set];
    const int count = set.has_halo() ? set.halo.received * width : 0;
    backend_.enqueue(PlaceValues{array, width, each, next}, count / each);
    next += count;
  }
}

void SiteSets::exchange_values(const std::vector<ValuesOfSet> &arrays, int width)
{
  pack_values(arrays, width);
  if (value_counts_.sent.empty()) return;
  backend_.finish();
  ranks_.exchange(value_messages());
  place_values(arrays, width);
}

void SiteSets::make_room(Set &set, const Frame &frame)
{
  SetView &view = set.view;
  const int count = view.count;
  view.grid = CellGrid(frame.box, set.has_atoms ? tables_.bins : Bins{},
                       set.has_tiles() ? set.tile_cutoff : set.cell_cutoff, count, set.total);
  view.grid.table = set.cells.assign_zeros(view.grid.entries);
  view.body = set.body.reserve(count);
  view.reference = set.reference.reserve(count);
  if (!set.has_tiles() && !set.whole) {
    sort_scratch_.reserve(count);
    return;
  }
  view.site = set.site.reserve(count);
  view.pruned_at = set.pruned_at.reserve(count);
  view.grid_site = set.mixed ? set.grid_site.reserve(count) : nullptr;
}

void SiteSets::sort(int number)
{
  const SetView &view = sets_[number].view;
  const int count = view.count;
  if (count == 0) return;
  // The sites are about to be packed anew, so their memory is free.
  static_assert(sizeof(Site) >= SortScratch::bytes_per_site);
  auto *long_keys =
      reinterpret_cast<Word *>(view.site != nullptr ? view.site : sort_scratch_.data());
  auto *keys = reinterpret_cast<std::uint32_t *>(long_keys + count);
  auto *order = reinterpret_cast<int *>(keys + std::ptrdiff_t{2} * count);
  const int bits = 3 * view.grid.axis_bits;
  const SortScratch scratch{keys, order, bits > 32 ? long_keys : nullptr};
  backend_.enqueue(FormSortKeys{view_.data() + number, scratch}, count);
  int start = backend_.sort(keys, order, count, std::min(bits, 32));
  if (bits > 32) {
    backend_.enqueue(TakeHighKeys{scratch, start}, count);
    start = backend_.sort(keys, order, count, bits - 32);
  }
  backend_.enqueue(
      AnchorSites{view_.data() + number, {keys + start, order + start, scratch.long_keys}}, count);
}

void SiteSets::sort(const Frame &frame, double halo_radius)
{
  for (Buffer<Site> *sites : {&sites_out_, &sites_in_})
    sites->set_mapped(!frame.mpi_reaches_device);
  for (Buffer<double> *values : {&values_out_, &values_in_})
    values->set_mapped(!frame.mpi_reaches_device);
  plan_halos(halo_radius);
  for (Set &set : sets_)
    if (set.has_cells()) make_room(set, frame);
  publish();
  send_halos();
  receive_halos();
  for (std::size_t k = 0; k < sets_.size(); ++k)
    if (sets_[k].has_cells()) sort(static_cast<int>(k));
}

void SiteSets::track(Tracking tracking, Status *next_status)
{
  backend_.enqueue(TrackSites{tracking, next_status}, count_of(spans_));
}

} // namespace gpucoord
