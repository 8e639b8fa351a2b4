// Finds atoms by ID, and gives every rank their positions.
#pragma once

#include "core/communicator.h"
#include "engine/buffer.h"
#include "engine/group_jobs.h"

namespace gpucoord {

// The last look-up for an owned atom. It holds until another atom takes that index.
struct IdMemo {
  std::int64_t id;
  int slot;
};

struct PickedAtom {
  Vec3d position;
  double found;
  double molecule;
};

struct PickAtoms {
  int count;
  Atoms atoms;
  Vec3d origin;
  int bit;
  const std::int64_t *id;
  int id_count;
  IdMemo *memo;
  PickedAtom *picked;
  int *atom;

  [[nodiscard]] GPUCOORD_INLINE int find(std::int64_t wanted) const
  {
    // Runs of consecutive IDs need no search.
    const std::int64_t guess = wanted - id[0];
    if (guess >= 0 && guess < id_count && id[guess] == wanted) return static_cast<int>(guess);
    int lo = 0;
    for (int span = id_count; span > 1; span -= span / 2)
      if (id[lo + span / 2] <= wanted) lo += span / 2;
    return id[lo] == wanted ? lo : -1;
  }

  GPUCOORD_INLINE void operator()(int i, Tally<2> &found_and_not_finite) const
  {
    if (memo[i].id != atoms.id[i]) memo[i] = {atoms.id[i], find(atoms.id[i])};
    const int slot = memo[i].slot;
    if (slot < 0 || (bit != 0 && (atoms.mask[i] & bit) == 0)) return;
    const Vec3d position = atoms.position[i] - origin;
    const bool bonded = atoms.molecule.data != nullptr;
    picked[slot] = {position, 1, bonded ? static_cast<double>(atoms.molecule[i]) : 0};
    atom[slot] = i;
    found_and_not_finite[0] += 1;
    if (!is_finite(position)) found_and_not_finite[1] += 1;
  }
};

struct ClearPicks {
  int count;
  PickedAtom *picked;
  int *atom;

  GPUCOORD_INLINE void operator()(int slot) const
  {
    picked[slot] = {};
    atom[slot] = -1;
  }
};

// A slot is a position in the sorted list of IDs.
template <class Backend> class Picker {
public:
  Picker(Backend &backend, Communicator &ranks)
      : backend_(backend), ranks_(ranks), id_(backend), memo_(backend), picked_(backend),
        atom_(backend)
  {
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const PickedAtom *picked() const { return picked_.data(); }

  // By slot; negative for another rank's atom.
  [[nodiscard]] const int *atom() const { return atom_.data(); }

  // `ids` must not be empty.
  void choose(const std::vector<std::int64_t> &ids)
  {
    count_ = 0;
    remembered_ = 0;
    id_.assign(ids);
    picked_.reserve(ids.size());
    atom_.reserve(ids.size());
    count_ = static_cast<int>(ids.size());
  }

  // Takes only atoms with `bit`, unless that is zero. Returns a slot with no atom, or -1.
  int pick(const Atoms &atoms, const Vec3d &origin, int bit)
  {
    if (atoms.count() > remembered_) {
      remembered_ = 0;
      memo_.reserve(atoms.count());
      const auto capacity = static_cast<int>(memo_.capacity());
      backend_.for_each("clear memos", Fill<IdMemo>{capacity, memo_.data(), {0, -1}});
      remembered_ = capacity;
    }
    backend_.for_each("clear picks", ClearPicks{count_, picked_.data(), atom_.data()});
    auto sums = backend_.template reduce<Tally<2>>(
        "pick", PickAtoms{atoms.count(), atoms, origin, bit, id_.data(), count_, memo_.data(),
                          picked_.data(), atom_.data()});
    ranks_.sum(sums.entry, 2);
    if (sums[1] != 0) throw non_numeric_coordinate();
    if (ranks_.size() > 1) {
      read();
      ranks_.sum(&copy_.front().position.x, copy_.size() * (sizeof(PickedAtom) / sizeof(double)));
      picked_.assign(copy_);
    }
    if (sums[0] == count_) return -1;
    read();
    for (int slot = 0; slot < count_; ++slot)
      if (copy_[slot].found == 0) return slot;
    throw Failure("two atoms have the same ID");
  }

  const std::vector<PickedAtom> &read()
  {
    picked_.read(copy_, count_);
    return copy_;
  }

private:
  Backend &backend_;
  Communicator &ranks_;
  int count_ = 0;
  int remembered_ = 0;
  Buffer<std::int64_t, Backend> id_;
  Buffer<IdMemo, Backend> memo_;
  Buffer<PickedAtom, Backend> picked_;
  Buffer<int, Backend> atom_;
  std::vector<PickedAtom> copy_;
};

} // namespace gpucoord
