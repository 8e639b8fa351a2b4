// Which of this rank's atoms each part of a site list is made of. It is worked out on the host, and
// only when atoms have been reordered or regrouped.
#pragma once

#include "backend/buffer.h"
#include "core/communicator.h"
#include "neighbor/id_finder.h"
#include "neighbor/site_tables.h"

#include <map>

namespace gpucoord {

struct Members {
  std::vector<int> atom;  // In the order of the IDs, or else of the atoms.
  std::vector<int> place; // Among the members on all ranks: see Roster::find_places().
  bool has_places = false;
  std::int64_t total = 0;

  // If one of the IDs has no atom: its place. The part then has no members at all.
  std::int64_t missing = -1;
  std::int64_t missing_id = 0;
};

class Roster {
public:
  Roster(Backend &backend, Communicator &ranks);

  // Equal parts get one number.
  int add(const SitePart &part);
  void need_ids() { needs_.ids = true; }
  void need_molecules() { needs_.molecules = true; }

  [[nodiscard]] Needs needs() const { return needs_; }
  [[nodiscard]] int size() const { return static_cast<int>(parts_.size()); }
  [[nodiscard]] const SitePart &part(int k) const { return *parts_[k]; }
  [[nodiscard]] const Members &members(int k) const { return members_[k]; }
  [[nodiscard]] std::int64_t id(int atom) const { return id_[atom]; }
  [[nodiscard]] std::int64_t molecule(int atom) const { return molecule_[atom]; }

  // These two are collective.
  Snapshot resolve(const Atoms &atoms);
  void find_places(int k);

private:
  IntegerArray keep(const IntegerArray &array, int count, Buffer<char> &on_backend,
                    std::vector<char> &on_host);
  void find_missing(int k);

  Communicator &ranks_;
  Needs needs_;
  std::map<SitePart, int> number_;
  std::vector<const SitePart *> parts_;
  std::vector<Members> members_;
  IdFinder finder_;

  Buffer<char> kept_mask_, kept_id_, kept_molecule_;
  std::vector<char> mask_bytes_, id_bytes_, molecule_bytes_;
  IntegerArray id_, molecule_;
};

} // namespace gpucoord
