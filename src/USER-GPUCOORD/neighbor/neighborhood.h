// Keeps an engine's site sets and tile lists true to the atoms, with as few waits as it can.
//
// Every force call tracks how far the sites have drifted. In steady dynamics, the host doesn't wait
// for that: it prunes and sorts by what the calls before have shown. Should a site outrun a list
// all the same, the kernels see so themselves, and go through the cells instead. Only a site that
// outruns the halos makes the call start again.
#pragma once

#include "neighbor/site_sets.h"
#include "neighbor/skins.h"
#include "neighbor/tile_list.h"

#include <algorithm>
#include <optional>

namespace gpucoord {

// What a frame calls for. Each includes those before it.
enum class Renewal : std::uint8_t { none, pruning, sorting, regrouping };

struct NeighborCounts {
  long plans = 0;
  long regroupings = 0; // Each finds the members anew, and keeps the plan if it can.
  long sorts = 0;
  long lists_from_bins = 0; // Each sorted set counts as a list, of the one kind or the other.
  long lists_of_own_bins = 0;
  long prunings = 0;
  long waits = 0;   // For the kernels to say what a frame calls for.
  long outruns = 0; // Force calls that could not use their tiles.
};

// For tiles, which hold each pair in one image.
inline bool is_too_narrow(const Box &box, double cutoff)
{
  return 2 * cutoff >= Lattice::of(box).narrowest_width();
}

class Neighborhood {
public:
  Neighborhood(Backend &backend, Mailbox &mailbox, Communicator &ranks, SiteTables &tables);

  // The numbers of a side's parts.
  std::vector<int> add_side(const SiteList &side);

  [[nodiscard]] Membership &membership() { return membership_; }
  [[nodiscard]] const Membership &membership() const { return membership_; }
  [[nodiscard]] const VirtualBodies &virtuals() const { return virtuals_; }
  [[nodiscard]] VirtualBodies &virtuals() { return virtuals_; }
  [[nodiscard]] SiteSets &sets() { return sets_; }
  [[nodiscard]] const SiteSets &sets() const { return sets_; }
  [[nodiscard]] const TileList &list(int number) const { return lists_[number]; }
  [[nodiscard]] const NeighborCounts &counts() const { return counts_; }

  // Those that give coordinates of points.
  [[nodiscard]] const std::vector<std::string> &parameters() const { return parameters_; }
  void set_parameters(const std::vector<double> &values);
  void move_point(int part, const Vec3d &position) { points_[part] = position; }

  // A regrouping, which is collective: the first call, perhaps a plan, and then the second. The
  // first is true if a part has other sites than before, so that a new plan is needed.
  // `two_statuses` is where the kernels will report, in turns.
  bool find_members(const Frame &frame, Status *two_statuses);
  void fill_sets();

  // Planning.
  void begin_plan();
  int use_tiles(int rows, int columns, double cutoff, bool mixed);
  void want_rows(int list) { lists_[list].has_rows = backend_.processor().reads_rows; }
  void note_points(double share_of_sites) { points_share_ += share_of_sites; }
  void want_nearest_images(double cutoff) { image_cutoff_ = std::max(image_cutoff_, cutoff); }

  // Of a side, once its members have been found.
  [[nodiscard]] double site_count(const std::vector<int> &side) const;
  [[nodiscard]] std::string problem(const std::vector<int> &side) const;
  [[nodiscard]] bool has_repeats(const std::vector<int> &side) const;

  // For work that can't start on sites that may have failed, or outrun their halos.
  void never_predict() { may_predict_ = false; }

  // From the atoms of the next marked frame, in case that turns out to be steady.
  void pack_halos(const Atoms &atoms);

  // Ahead of follow() and of anything that can fail. It spares a steady frame one all-reduce. True
  // if there are several ranks, and follow() will need no all-reduce at all.
  bool foresee(const Frame &frame);

  // Tracks the sites, unless it is clear beforehand that they must be sorted. With `has_interior`,
  // a frame that calls for nothing may leave the halos on their way.
  Renewal follow(const Frame &frame, bool has_interior);

  // Until they are received, only the interior of the tiles may be used.
  [[nodiscard]] bool halos_are_on_their_way() const { return halos_on_their_way_; }
  void receive_halos();

  // The renewals. A sort must be followed by a search, and that by a pruning.
  void sort(const Frame &frame);
  void search();
  void prune();

  // Which of the two statuses is the present call's.
  [[nodiscard]] int turn() const { return turn_; }

  // Takes note of that status, of all ranks, when it has come with the results. False if those are
  // void, because a halo may have lacked a site.
  bool conclude(const Status &status);

private:
  void choose_skins();
  Status sort_sets(const Frame &frame, const Bins &bins);
  void see(const Frame &frame);
  [[nodiscard]] bool predicts(const Frame &frame) const;
  [[nodiscard]] bool is_spent(const Frame &frame) const;
  void allow_inner_drift();
  void next_status();
  void track(Tracking tracking);
  Status read_status();
  void require_no_failure(const Status &status) const;
  void repack_for_pruning(const Box &box);
  [[nodiscard]] double search_radius(double cutoff) const;

  Backend &backend_;
  Mailbox &mailbox_;
  Communicator &ranks_;
  SiteTables &tables_;
  Membership membership_;
  VirtualBodies virtuals_;
  SiteSets sets_;
  std::deque<TileList> lists_;
  Skins skins_;
  NeighborCounts counts_;

  struct Coordinate {
    int part;
    int axis;
    std::size_t parameter;
  };
  std::vector<std::string> parameters_;
  std::vector<Coordinate> moving_;
  std::vector<Vec3d> points_; // By part.

  int atom_count_ = 0;
  double image_cutoff_ = 0;
  double points_share_ = 0;
  double tile_cutoff_ = 0; // The longest; zero without tiles.
  double cutoff_ = 0;      // That which limits the drift.
  Box sorted_box_, pruned_box_;
  std::optional<Box> seen_box_;
  Status *statuses_ = nullptr;
  int turn_ = 0;

  bool has_new_plan_ = false;
  long outrun_filling_ = -1; // Of bins that the atoms have left too far behind.
  bool may_predict_ = true;
  bool status_unread_ = false;
  bool has_packed_ = false;
  bool halos_on_their_way_ = false;
};

} // namespace gpucoord
