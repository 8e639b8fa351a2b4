#include "neighbor/id_finder.h"

#include <algorithm>
#include <climits>

namespace gpucoord {

void IdFinder::add(const std::vector<IdRange> &list)
{
  lists_.push_back(&list);
  listed_count_ += id_count(list);
}

void IdFinder::index_listed_ids()
{
  std::vector<std::int64_t> ids;
  std::size_t distinct = 0;
  const auto drop_repeats = [&] {
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    distinct = ids.size();
  };
  for (const std::vector<IdRange> *list : lists_) {
    for_each_id(*list, [&](std::int64_t id) { ids.push_back(id); });
    if (ids.size() > 2 * distinct) drop_repeats();
  }
  drop_repeats();
  // A table is much quicker than a search, and this one is at most a few times the list's size.
  const auto span = static_cast<std::size_t>(ids.back() - ids.front()) + 1;
  if (span < 16 * ids.size() + 65536) {
    slot_by_id_.assign(span, -1);
    for (std::size_t k = 0; k < ids.size(); ++k)
      slot_by_id_[ids[k] - ids.front()] = static_cast<int>(k);
  }
  listed_ = std::move(ids);
}

int IdFinder::slot_of(std::int64_t id) const
{
  if (id < listed_.front() || id > listed_.back()) return -1;
  if (!slot_by_id_.empty()) return slot_by_id_[id - listed_.front()];
  const auto found = std::lower_bound(listed_.begin(), listed_.end(), id);
  return *found == id ? static_cast<int>(found - listed_.begin()) : -1;
}

void IdFinder::look_at(const IntegerArray &id, int atoms)
{
  if (listed_count_ == 0) return;
  is_indexed_ = listed_count_ <= std::int64_t{8} * atoms + 4096;
  if (!is_indexed_) {
    own_.resize(atoms);
    for (int i = 0; i < atoms; ++i) own_[i] = {id[i], i};
    std::sort(own_.begin(), own_.end());
    return;
  }
  if (listed_.empty()) index_listed_ids();
  atom_of_slot_.assign(listed_.size(), -1);
  for (int i = 0; i < atoms; ++i)
    if (const int slot = slot_of(id[i]); slot >= 0) atom_of_slot_[slot] = i;
}

// Goes through a rising range or through the own IDs between its ends, whichever is shorter.
void IdFinder::find_among_own(const IdRange &range, int first_place,
                              std::vector<ListedAtom> &found) const
{
  const auto from = [&](std::int64_t id) {
    return std::lower_bound(own_.begin(), own_.end(), std::pair(id, 0));
  };
  const auto begin = from(range.first);
  const auto end = std::upper_bound(
      begin, own_.end(), std::pair(range.first + (range.count - 1) * range.stride, INT_MAX));
  if (range.stride <= 0 || end - begin > range.count) {
    for (int k = 0; k < range.count; ++k) {
      const auto own = from(range.first + k * range.stride);
      if (own != own_.end() && own->first == range.first + k * range.stride)
        found.push_back({first_place + k, own->second});
    }
    return;
  }
  for (auto own = begin; own != end; ++own) {
    const std::int64_t offset = own->first - range.first;
    if (offset % range.stride == 0)
      found.push_back({first_place + static_cast<int>(offset / range.stride), own->second});
  }
}

std::vector<ListedAtom> IdFinder::find(const std::vector<IdRange> &list) const
{
  std::vector<ListedAtom> found;
  int place = 0;
  if (is_indexed_) {
    for_each_id(list, [&](std::int64_t id) {
      if (const int atom = atom_of_slot_[slot_of(id)]; atom >= 0) found.push_back({place, atom});
      ++place;
    });
    return found;
  }
  for (const IdRange &range : list) {
    find_among_own(range, place, found);
    place += static_cast<int>(range.count);
  }
  return found;
}

} // namespace gpucoord
