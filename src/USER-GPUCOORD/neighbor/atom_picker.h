// A few atoms by ID, for the host, at a cost that doesn't grow with the system.
#pragma once

#include "core/communicator.h"
#include "device/buffer.h"
#include "device/mailbox.h"
#include "neighbor/pick_stages.h"

namespace gpucoord {

// Who reads the vectors of the picked atoms. The others may get none.
enum class Readers : std::uint8_t { first_rank, all_ranks };

// On a backend whose tables have the atoms, and for scatter() a target.
class AtomPicker {
public:
  AtomPicker(Backend &backend, Communicator &ranks);

  // Sends for the atoms of the last gather(), in case the next one wants the same. Unless that
  // follows before they move, forget() must.
  void send_ahead(bool unwraps);
  void forget();

  // `ids` are sorted, not empty, and the same on every rank, as are the amounts. Collective.
  void gather(int atom_count, const std::vector<std::int64_t> &ids, std::vector<Vec3d> &positions,
              Readers readers, bool unwraps = false);
  void scatter(const std::vector<Vec3d> &amounts);
  // The same for a CPU's backend. It can't fail, so the ranks need not agree afterwards.
  void scatter_on_host(const std::vector<Vec3d> &amounts, const AtomArray &target) const;

private:
  // A picked atom on its way to the first rank.
  struct SentAtom {
    Vec3d position;
    double slot;
  };

  void receive();
  bool share_with_all();
  bool send_to_first(std::vector<Vec3d> &positions);

  Backend &backend_;
  Communicator &ranks_;
  Mailbox mailbox_;
  Picks picks_;
  std::vector<std::int64_t> ids_;
  bool is_on_its_way_ = false;
  Buffer<std::int64_t> id_;
  Buffer<PickedAtom> picked_;
  Buffer<int> atom_;
  Buffer<Vec3d> amounts_;
  std::vector<PickedAtom> picked_on_host_;
  std::vector<SentAtom> sent_, arrived_;
};

} // namespace gpucoord
