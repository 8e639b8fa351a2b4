#include "neighbor/membership.h"

#include <algorithm>
#include <numeric>

namespace gpucoord {
namespace {

// Each selection on the backend is a pass over all atoms. That suits LAMMPS's 32 groups and a few
// long lists, while the host finds short lists in less.
constexpr std::size_t most_selections = 40;
constexpr std::int64_t least_selected_ids = 256;

// Rising ranges that have all these IDs, and perhaps more.
std::vector<IdRange> covering(std::vector<IdRange> ranges)
{
  for (IdRange &range : ranges)
    range = {std::min(range.first, range.last()), 1, std::abs(range.last() - range.first) + 1};
  std::sort(ranges.begin(), ranges.end());
  std::vector<IdRange> merged;
  for (const IdRange &range : ranges) {
    if (merged.empty() || range.first - 1 > merged.back().last())
      merged.push_back(range);
    else
      merged.back().count = std::max(merged.back().last(), range.last()) - merged.back().first + 1;
  }
  return merged;
}

} // namespace

Membership::Membership(Backend &backend, Mailbox &mailbox, Communicator &ranks, SiteTables &tables)
    : backend_(backend), ranks_(ranks), tables_(tables), compaction_(backend, mailbox),
      selections_(backend), ranges_(backend), selected_(backend), records_(backend),
      kept_mask_(backend), kept_id_(backend), kept_molecule_(backend)
{
}

int Membership::add(const SitePart &part)
{
  const auto [entry, is_new] = number_.emplace(part, size());
  if (!is_new) return entry->second;
  const bool suits_backend =
      part.kind == SitePart::Kind::atoms && on_backend_.size() < most_selections &&
      (part.ids.empty() || (id_count(part.ids) >= least_selected_ids && is_rising(part.ids)));
  if (suits_backend) on_backend_.push_back(size());
  is_on_host_.push_back(suits_backend ? 0 : 1);
  parts_.push_back(&entry->first);
  members_.emplace_back();
  const bool chained = part.is_centred() && part.whole == Whole::by_chain;
  const bool by_molecule = part.kind == SitePart::Kind::molecule_centres;
  needs_.ids = needs_.ids || !part.ids.empty() || chained || by_molecule;
  needs_.molecules = needs_.molecules || by_molecule;
  needs_.images = needs_.images || (part.is_centred() && !chained);
  needs_.masses =
      needs_.masses || (part.is_centred() && !part.equal_weights) || !part.inner.empty();
  return entry->second;
}

void Membership::keep_on_host(int k)
{
  if (std::exchange(is_on_host_[k], 1) != 0) return;
  on_backend_.erase(std::find(on_backend_.begin(), on_backend_.end(), k));
  has_selections_ = false;
}

void Membership::catch_up()
{
  if (!has_selections_) select();
}

void Membership::take_snapshot()
{
  const Atoms &atoms = tables_.bodies.atoms;
  const auto keep = [&](const IntegerArray &array, Buffer<char> &copy) -> IntegerArray {
    return {copy.assign(static_cast<const char *>(array.data), array.bytes(atoms.count())),
            array.wide};
  };
  Snapshot &snapshot = tables_.snapshot = {};
  for (const SitePart *part : parts_) snapshot.bits |= part->bit;
  snapshot.mask = static_cast<const int *>(keep({atoms.mask}, kept_mask_).data);
  if (needs_.ids) snapshot.id = keep(atoms.id, kept_id_);
  if (needs_.molecules) snapshot.molecule = keep(atoms.molecule, kept_molecule_);
}

void Membership::upload_selections()
{
  finder_ = {};
  int bits = 0;
  std::vector<IdRange> ranges;
  for (int k = 0; k < size(); ++k) {
    if (!is_on_host(k)) continue;
    finder_.add(part(k).ids);
    ranges.insert(ranges.end(), part(k).ids.begin(), part(k).ids.end());
    if (part(k).ids.empty()) bits |= part(k).bit;
  }
  ranges = covering(std::move(ranges));
  std::vector<AtomSelection> selections = {{bits, count_of(ranges), nullptr, false}};
  for (const int k : on_backend_) {
    selections.push_back({part(k).bit, count_of(part(k).ids), nullptr, !part(k).ids.empty()});
    ranges.insert(ranges.end(), part(k).ids.begin(), part(k).ids.end());
  }
  const IdRange *next = ranges_.assign(ranges);
  for (AtomSelection &selection : selections)
    selection.ranges = std::exchange(next, next + selection.range_count);
  selections_.assign(selections);
  has_selections_ = true;
}

void Membership::select()
{
  if (!has_selections_) upload_selections();
  const int lists = 1 + count_of(on_backend_);
  const Marks marks = compaction_.begin(lists, tables_.bodies.atoms.count());
  backend_.enqueue(MarkAtoms{selections_.data(), marks}, lists * marks.words());
  const std::vector<int> starts = compaction_.finish(selected_);
  for (int list = 1; list < lists; ++list) {
    Members &found = members_[on_backend_[list - 1]];
    found.on_backend = selected_.data() + starts[list];
    found.count = starts[list + 1] - starts[list];
  }
  backend_.enqueue(RecordAtoms{selected_.data(), records_.reserve(starts[1]), needs_}, starts[1]);
  std::vector<AtomRecord> records;
  records_.read(records, starts[1]);
  sort_out(records);
}

void Membership::sort_out(const std::vector<AtomRecord> &records)
{
  std::vector<std::int64_t> ids(records.size());
  std::transform(records.begin(), records.end(), ids.begin(),
                 [](const AtomRecord &record) { return record.id; });
  finder_.look_at({ids.data(), true}, count_of(ids));
  for (int k = 0; k < size(); ++k) {
    Members &found = members_[k];
    if (!is_on_host(k) || found.missing >= 0) continue;
    const int bit = part(k).bit;
    const auto add = [&](const AtomRecord &record, int place) {
      if ((record.mask & bit) == bit)
        found.on_host.push_back({record.atom, place, record.id, record.molecule});
    };
    found.on_host.clear();
    found.has_places = !part(k).ids.empty();
    for (const auto [place, record] : finder_.find(part(k).ids)) add(records[record], place);
    if (!found.has_places && bit != 0)
      for (const AtomRecord &record : records) add(record, 0);
    found.count = count_of(found.on_host);
  }
}

// One number shows whether all lists are complete, however many there are.
void Membership::count_on_all_ranks()
{
  std::vector<double> counts(1);
  double listed = 0;
  for (int k = 0; k < size(); ++k) {
    listed += static_cast<double>(members_[k].total = id_count(part(k).ids));
    if (!part(k).ids.empty())
      counts[0] += members_[k].count;
    else if (part(k).bit != 0)
      counts.push_back(members_[k].count);
  }
  ranks_.sum(counts.data(), counts.size());
  for (int k = 0, next = 1; k < size(); ++k)
    if (part(k).ids.empty() && part(k).bit != 0)
      members_[k].total = static_cast<std::int64_t>(counts[next++]);
  if (counts[0] == listed) return;

  for (int k = 0; k < size(); ++k)
    if (!part(k).ids.empty()) keep_on_host(k);
  catch_up();
  counts.clear();
  for (const Members &found : members_) counts.push_back(found.count);
  ranks_.sum(counts.data(), counts.size());
  for (int k = 0; k < size(); ++k) {
    const auto total = static_cast<std::int64_t>(counts[k]);
    if (std::exchange(members_[k].total, total) != total) find_missing(k);
  }
}

bool Membership::resolve()
{
  std::vector<std::int64_t> before;
  for (Members &found : members_) {
    before.push_back(found.total);
    found.missing = -1;
  }
  take_snapshot();
  select();
  count_on_all_ranks();
  return !std::equal(before.begin(), before.end(), members_.begin(),
                     [](std::int64_t total, const Members &now) { return total == now.total; });
}

void Membership::find_missing(int k)
{
  // The first gap can't come later than this, however long a mistyped range is.
  std::vector<double> found(std::min(id_count(part(k).ids), members_[k].total + 1));
  for (const Member &member : members_[k].on_host)
    if (member.place < count_of(found)) found[member.place] = 1;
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

void Membership::find_places(int k)
{
  Members &found = members_[k];
  if (found.has_places) return;
  if (found.total > max_sites)
    throw Failure("more than " + std::to_string(max_sites) + " atoms of group '" + part(k).group +
                  "' would have to be known on one rank");
  int place = ranks_.sum_before(found.count);
  for (Member &member : found.on_host) member.place = place++;
  found.has_places = true;
}

} // namespace gpucoord
