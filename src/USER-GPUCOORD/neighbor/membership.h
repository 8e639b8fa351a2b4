// Which of this rank's atoms each part of a site list is made of. It is worked out only when atoms
// have been reordered, regrouped or have changed ranks.
//
// The backend lists the atoms of groups and of long rising lists by itself. Only the atoms of other
// parts, such as centres, come to the host.
#pragma once

#include "core/communicator.h"
#include "neighbor/id_finder.h"
#include "neighbor/member_stages.h"

#include <map>

namespace gpucoord {

struct Member {
  int atom;
  int place; // Among the members on all ranks: see Membership::find_places().
  std::int64_t id;
  std::int64_t molecule;
};

struct Members {
  std::vector<Member> on_host; // In the order of the IDs, or else of the atoms.
  const int *on_backend = nullptr;
  int count = 0; // On this rank.
  bool has_places = false;
  std::int64_t total = 0;

  // If one of the IDs has no atom: its place. The part then has no members at all.
  std::int64_t missing = -1;
  std::int64_t missing_id = 0;
};

class Membership {
public:
  Membership(Backend &backend, Mailbox &mailbox, Communicator &ranks, SiteTables &tables);

  // Equal parts get one number.
  int add(const SitePart &part);
  void need_ids() { needs_.ids = true; }
  void need_molecules() { needs_.molecules = true; }

  [[nodiscard]] Needs needs() const { return needs_; }
  [[nodiscard]] int size() const { return count_of(parts_); }
  [[nodiscard]] const SitePart &part(int k) const { return *parts_[k]; }
  [[nodiscard]] const Members &members(int k) const { return members_[k]; }
  [[nodiscard]] bool is_on_host(int k) const { return is_on_host_[k] != 0; }

  // Of the atoms in the tables. True if a part has another total than before. Collective.
  bool resolve();

  // The first takes effect with the second.
  void keep_on_host(int k);
  void catch_up();

  // Of a part on the host. Collective.
  void find_places(int k);

private:
  void take_snapshot();
  void upload_selections();
  void select();
  void sort_out(const std::vector<AtomRecord> &records);
  void count_on_all_ranks();
  void find_missing(int k);

  Backend &backend_;
  Communicator &ranks_;
  SiteTables &tables_;
  Needs needs_;
  std::map<SitePart, int> number_;
  std::vector<const SitePart *> parts_;
  std::vector<Members> members_;
  std::vector<char> is_on_host_;
  std::vector<int> on_backend_; // Their selections follow the one for all that are on the host.
  bool has_selections_ = false;
  IdFinder finder_;

  Compaction compaction_;
  Buffer<AtomSelection> selections_;
  Buffer<IdRange> ranges_;
  Buffer<int> selected_;
  Buffer<AtomRecord> records_;
  Buffer<char> kept_mask_, kept_id_, kept_molecule_;
};

} // namespace gpucoord
