#include "neighbor/roster.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {

Roster::Roster(Backend &backend, Communicator &ranks)
    : ranks_(ranks), kept_mask_(backend), kept_id_(backend), kept_molecule_(backend)
{
}

int Roster::add(const SitePart &part)
{
  const auto [entry, is_new] = number_.emplace(part, size());
  if (!is_new) return entry->second;
  parts_.push_back(&entry->first);
  const bool chained = part.is_centred() && part.whole == Whole::by_chain;
  needs_.ids = needs_.ids || !part.ids.empty() || chained;
  needs_.molecules = needs_.molecules || part.kind == SitePart::Kind::molecule_centres;
  needs_.images = needs_.images || (part.is_centred() && !chained);
  needs_.masses =
      needs_.masses || (part.is_centred() && !part.equal_weights) || !part.inner.empty();
  return entry->second;
}

void Roster::index_wanted_ids()
{
  std::vector<std::int64_t> ids;
  std::size_t distinct = 0;
  const auto drop_repeats = [&] {
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    distinct = ids.size();
  };
  for (const SitePart *part : parts_) {
    for_each_id(part->ids, [&](std::int64_t id) { ids.push_back(id); });
    if (ids.size() > 2 * distinct) drop_repeats();
  }
  drop_repeats();
  if (ids.empty()) return;
  // A table is much quicker than a search, and this one is at most a few times the list's size.
  const auto span = static_cast<std::size_t>(ids.back() - ids.front()) + 1;
  if (span < 16 * ids.size() + 65536) {
    slot_by_id_.assign(span, -1);
    for (std::size_t k = 0; k < ids.size(); ++k)
      slot_by_id_[ids[k] - ids.front()] = static_cast<int>(k);
  }
  wanted_ = std::move(ids);
}

int Roster::slot_of(std::int64_t id) const
{
  if (id < wanted_.front() || id > wanted_.back()) return -1;
  if (!slot_by_id_.empty()) return slot_by_id_[id - wanted_.front()];
  const auto found = std::lower_bound(wanted_.begin(), wanted_.end(), id);
  return *found == id ? static_cast<int>(found - wanted_.begin()) : -1;
}

IntegerArray Roster::keep(const IntegerArray &array, int count, Buffer<char> &on_backend,
                          std::vector<char> &on_host)
{
  on_backend.assign(static_cast<const char *>(array.data), array.bytes(count));
  on_backend.read(on_host, array.bytes(count));
  return {on_backend.data(), array.wide};
}

Snapshot Roster::resolve(const Atoms &atoms)
{
  const int count = atoms.count();
  Snapshot snapshot;
  snapshot.mask = static_cast<const int *>(keep({atoms.mask}, count, kept_mask_, mask_bytes_).data);
  if (needs_.ids) snapshot.id = keep(atoms.id, count, kept_id_, id_bytes_);
  if (needs_.molecules)
    snapshot.molecule = keep(atoms.molecule, count, kept_molecule_, molecule_bytes_);
  const auto *mask = reinterpret_cast<const int *>(mask_bytes_.data());
  id_ = {id_bytes_.data(), atoms.id.wide};
  molecule_ = {molecule_bytes_.data(), atoms.molecule.wide};

  if (wanted_.empty()) index_wanted_ids();
  std::vector<int> atom_of_slot(wanted_.size(), -1);
  for (int i = 0; i < count && !wanted_.empty(); ++i) {
    const int slot = slot_of(id_[i]);
    if (slot >= 0) atom_of_slot[slot] = i;
  }

  members_.assign(parts_.size(), {});
  std::vector<double> totals;
  for (int k = 0; k < size(); ++k) {
    const int bit = part(k).bit;
    Members &found = members_[k];
    snapshot.bits |= bit;
    found.has_places = !part(k).ids.empty();
    int place = 0;
    for_each_id(part(k).ids, [&](std::int64_t id) {
      const int atom = atom_of_slot[slot_of(id)];
      if (atom >= 0 && (mask[atom] & bit) == bit) {
        found.atom.push_back(atom);
        found.place.push_back(place);
      }
      ++place;
    });
    for (int i = 0; i < count && !found.has_places && bit != 0; ++i)
      if ((mask[i] & bit) != 0) found.atom.push_back(i);
    totals.push_back(static_cast<double>(found.atom.size()));
  }
  ranks_.sum(totals.data(), totals.size());
  for (int k = 0; k < size(); ++k) {
    members_[k].total = static_cast<std::int64_t>(totals[k]);
    if (!part(k).ids.empty() && members_[k].total != id_count(part(k).ids)) find_missing(k);
  }
  return snapshot;
}

void Roster::find_missing(int k)
{
  std::vector<double> found(id_count(part(k).ids));
  for (const int place : members_[k].place) found[place] = 1;
  ranks_.sum(found.data(), found.size());
  const std::int64_t missing = std::find(found.begin(), found.end(), 0) - found.begin();
  if (missing == static_cast<std::int64_t>(found.size()))
    throw Failure("two atoms have the same ID");
  Members none;
  none.has_places = true;
  none.missing = missing;
  std::int64_t place = 0;
  for_each_id(part(k).ids, [&](std::int64_t id) {
    if (place++ == missing) none.missing_id = id;
  });
  members_[k] = none;
}

void Roster::find_places(int k)
{
  Members &found = members_[k];
  if (found.has_places) return;
  if (found.total > max_sites)
    throw Failure("more than " + std::to_string(max_sites) + " atoms of group '" + part(k).group +
                  "' would have to be known on one rank");
  const std::vector<int> counts = ranks_.all_gather(static_cast<int>(found.atom.size()));
  found.place.resize(found.atom.size());
  std::iota(found.place.begin(), found.place.end(),
            std::accumulate(counts.begin(), counts.begin() + ranks_.rank(), 0));
  found.has_places = true;
}

} // namespace gpucoord
