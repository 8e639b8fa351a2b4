#include "graph/atoms_by_id.h"

namespace gpucoord {

AtomPicker::AtomPicker(Backend &backend, Communicator &ranks)
    : backend_(backend), ranks_(ranks), id_(backend), memo_(backend), picked_(backend),
      atom_(backend), amounts_(backend)
{
}

void AtomPicker::gather(int atom_count, const std::vector<std::int64_t> &ids,
                        std::vector<Vec3d> &positions)
{
  if (ids != ids_) {
    ids_.clear();
    remembered_ = 0;
    picks_ = {static_cast<int>(ids.size()), id_.assign(ids), nullptr, picked_.reserve(ids.size()),
              atom_.reserve(ids.size())};
    ids_ = ids;
  }
  if (atom_count > remembered_) {
    remembered_ = 0;
    picks_.memo = memo_.assign_zeros(atom_count); // No atom has the ID 0.
    remembered_ = atom_count;
  }
  backend_.enqueue(ClearPicks{picks_}, picks_.count);
  backend_.enqueue(PickAtoms{picks_}, atom_count);
  picked_.read(picked_on_host_, picks_.count);
  ranks_.sum(&picked_on_host_.front().position.x, 4 * picked_on_host_.size());

  positions.clear();
  for (const PickedAtom &atom : picked_on_host_) {
    if (atom.found == 0) throw Failure("there is no atom " + std::to_string(ids[positions.size()]));
    if (!is_finite(atom.position)) throw non_numeric_coordinate();
    positions.push_back(atom.position);
  }
  ranks_.agree();
}

void AtomPicker::scatter(const std::vector<Vec3d> &amounts)
{
  backend_.enqueue(AddToPicks{picks_.atom, amounts_.assign(amounts)}, picks_.count);
}

AtomsById::AtomsById(std::unique_ptr<Backend> backend, Communicator &ranks)
    : backend_(std::move(backend)), ranks_(ranks), staging_(*backend_), picker_(*backend_, ranks)
{
  backend_->bind(&step_);
}

void AtomsById::gather(const Frame &frame, const std::vector<std::int64_t> &ids,
                       std::vector<Vec3d> &positions)
{
  Needs needs;
  needs.ids = true;
  step_.bodies.atoms = staging_.reach(frame, needs).atoms;
  picker_.gather(step_.bodies.atoms.count(), ids, positions);
}

void AtomsById::scatter(const std::vector<Vec3d> &amounts, const AtomArray &target)
{
  step_.target = staging_.borrow(target);
  picker_.scatter(amounts);
  staging_.give_back(target);
  ranks_.agree();
}

} // namespace gpucoord
