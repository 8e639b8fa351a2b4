#include "neighbor/atom_picker.h"

#include "core/failure.h"

#include <algorithm>

namespace gpucoord {

AtomPicker::AtomPicker(Backend &backend, Communicator &ranks)
    : backend_(backend), ranks_(ranks), mailbox_(backend), id_(backend), picked_(backend),
      atom_(backend), amounts_(backend)
{
}

void AtomPicker::send_ahead(bool unwraps)
{
  forget();
  if (ids_.empty()) return;
  backend_.enqueue(ReadPicks{picks_, unwraps}, picks_.count);
  mailbox_.deliver(picks_.picked, picks_.count * sizeof(PickedAtom));
  backend_.flush();
  is_on_its_way_ = true;
}

void AtomPicker::forget()
{
  if (std::exchange(is_on_its_way_, false)) mailbox_.receive(picked_on_host_.data());
}

void AtomPicker::receive()
{
  is_on_its_way_ = false;
  mailbox_.receive(picked_on_host_.data());
}

// This and the next are false if an atom is no longer where it was.
bool AtomPicker::share_with_all()
{
  ranks_.sum(&picked_on_host_.front().position.x, 4 * picked_on_host_.size());
  return std::all_of(picked_on_host_.begin(), picked_on_host_.end(),
                     [](const PickedAtom &atom) { return atom.found != 0; });
}

bool AtomPicker::send_to_first(std::vector<Vec3d> &positions)
{
  sent_.clear();
  for (int slot = 0; slot < picks_.count; ++slot) {
    const PickedAtom &atom = picked_on_host_[slot];
    if (atom.found == 0) continue;
    if (!is_finite(atom.position)) throw non_numeric_coordinate();
    sent_.push_back({atom.position, static_cast<double>(slot)});
  }
  arrived_.resize(ranks_.rank() == 0 ? picks_.count : 0);
  if (!ranks_.gather_on_first(reinterpret_cast<const double *>(sent_.data()), count_of(sent_),
                              reinterpret_cast<double *>(arrived_.data()), picks_.count,
                              sizeof(SentAtom) / sizeof(double)))
    return false;
  for (const SentAtom &atom : arrived_)
    positions[static_cast<std::size_t>(atom.slot)] = atom.position;
  return true;
}

void AtomPicker::gather(int atom_count, const std::vector<std::int64_t> &ids,
                        std::vector<Vec3d> &positions, Readers readers, bool unwraps)
{
  positions.resize(ids.size());
  if (ids != ids_) {
    forget();
    ids_.clear();
    picks_ = {count_of(ids), id_.assign(ids), picked_.reserve(ids.size()),
              atom_.assign_zeros(ids.size())};
    picked_on_host_.resize(ids.size());
    backend_.enqueue(FindPicks{picks_}, atom_count);
    ids_ = ids;
  }
  if (!is_on_its_way_) send_ahead(unwraps);
  receive();
  // An all-reduce of many atoms would carry mostly zeros, and to ranks that have no use for them.
  const bool are_sent =
      readers == Readers::first_rank && !ranks_.takes_one_all_reduce(4 * ids.size());
  if (are_sent && send_to_first(positions)) return;
  if (are_sent || !share_with_all()) {
    backend_.enqueue(FindPicks{picks_}, atom_count);
    send_ahead(unwraps);
    receive();
    share_with_all();
  }
  for (std::size_t slot = 0; slot < ids.size(); ++slot) {
    const PickedAtom &atom = picked_on_host_[slot];
    if (atom.found == 0) throw Failure("there is no atom " + std::to_string(ids[slot]));
    if (!is_finite(atom.position)) throw non_numeric_coordinate();
    positions[slot] = atom.position;
  }
}

void AtomPicker::scatter(const std::vector<Vec3d> &amounts)
{
  mailbox_.post(amounts_.reserve(amounts.size()), amounts.data(), amounts.size() * sizeof(Vec3d));
  backend_.enqueue(AddToPicks{picks_.atom, amounts_.data()}, picks_.count);
}

void AtomPicker::scatter_on_host(const std::vector<Vec3d> &amounts, const AtomArray &target) const
{
  const AddToPicks stage{picks_.atom, amounts.data()};
  for (int slot = 0; slot < picks_.count; ++slot) stage.add(target, slot);
}

} // namespace gpucoord
