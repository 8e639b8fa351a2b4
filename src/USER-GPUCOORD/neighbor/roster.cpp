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
  finder_.add(entry->first.ids);
  const bool chained = part.is_centred() && part.whole == Whole::by_chain;
  needs_.ids = needs_.ids || !part.ids.empty() || chained;
  needs_.molecules = needs_.molecules || part.kind == SitePart::Kind::molecule_centres;
  needs_.images = needs_.images || (part.is_centred() && !chained);
  needs_.masses =
      needs_.masses || (part.is_centred() && !part.equal_weights) || !part.inner.empty();
  return entry->second;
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

  finder_.look_at(id_, count);

  members_.assign(parts_.size(), {});
  std::vector<double> totals;
  for (int k = 0; k < size(); ++k) {
    const int bit = part(k).bit;
    Members &found = members_[k];
    snapshot.bits |= bit;
    found.has_places = !part(k).ids.empty();
    for (const auto [place, atom] : finder_.find(part(k).ids)) {
      if ((mask[atom] & bit) != bit) continue;
      found.atom.push_back(atom);
      found.place.push_back(place);
    }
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
  // The first gap can't come later than this, however long a mistyped range is.
  std::vector<double> found(std::min(id_count(part(k).ids), members_[k].total + 1));
  for (const int place : members_[k].place)
    if (place < static_cast<int>(found.size())) found[place] = 1;
  ranks_.sum(found.data(), found.size());
  const std::int64_t missing = std::find(found.begin(), found.end(), 0) - found.begin();
  if (missing == static_cast<std::int64_t>(found.size()))
    throw Failure("two atoms have the same ID");
  Members none;
  none.has_places = true;
  none.missing = missing;
  auto range = part(k).ids.begin();
  std::int64_t place = missing;
  for (; place >= range->count; ++range) place -= range->count;
  none.missing_id = range->first + place * range->stride;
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
