// The bodies that all ranks know: fixed points, centres, and copies of the atoms of a small side.
#pragma once

#include "backend/mailbox.h"
#include "neighbor/roster.h"

namespace gpucoord {

// A fixed point, and the derivative of the bias by its position.
struct PointGradient {
  Vec3d position;
  Vec3d gradient;
  bool is_anchored;
};

class SharedBodies {
public:
  SharedBodies(Backend &backend, Mailbox &mailbox, Communicator &ranks, Roster &roster,
               SiteTables &tables);

  // Planning, which is collective: begin_plan(), any number of add_bodies(), then finish_plan().
  void begin_plan();
  void finish_plan();

  // Appends the bodies of a part's sites: all of them in order, or this rank's share.
  void add_bodies(int part, bool all, std::vector<int> &bodies);

  // Whether those are shared bodies, and not a rank's atoms.
  [[nodiscard]] bool has_sites_of(int part, bool all) const
  {
    return roster_.part(part).kind != SitePart::Kind::atoms || (all && ranks_.size() > 1);
  }

  [[nodiscard]] int count() const { return static_cast<int>(rules_.size()); }
  [[nodiscard]] std::int64_t site_count(int part) const;

  // Empty unless the part has no sites for a reason that is the user's mistake.
  [[nodiscard]] std::string problem(int part) const;
  [[nodiscard]] std::string massless_problem(int shared) const;

  // The atom of this rank that a body is, or is a copy of; else -1.
  [[nodiscard]] int atom_of(int body) const;

  // Whether the ranks must add up their parts of some bodies.
  [[nodiscard]] bool are_in_parts() const { return ranks_.size() > 1 && count() > point_count_; }

  // These two bring the positions up to date, and the first ends with that sum. There is a position
  // for each part, which only points use.
  void sum_parts(const std::vector<Vec3d> &points);
  void place();

  // These two enclose the stages that add to the bodies' gradients. Unless each rank has the
  // `whole` of those, the ranks add them up.
  void clear_gradients();
  void spread_gradients(bool whole);

  // Of the last spread_gradients(). Waits.
  [[nodiscard]] std::vector<PointGradient> point_gradients() const;

private:
  struct Range {
    int first = -1;
    int count = 0;
  };

  // The leaves of a centre's tree hold these members.
  struct Centre {
    int shared;
    int begin, end;
  };

  const double *held_masses_of(const SitePart &part);
  int add(int part, SharedRule rule, int home);
  void add_centre(int shared, const std::vector<int> &bodies);
  void add_ordered_centres(int part);
  void add_centre_of_centres(int part);
  int first_copy(int part);
  [[nodiscard]] int round_of(int shared) const;
  void plant_trees(int round);
  void sum_centres(int round);
  void upload_shares();

  Backend &backend_;
  Mailbox &mailbox_;
  Communicator &ranks_;
  Roster &roster_;
  SiteTables &tables_;

  std::vector<Range> sites_of_part_;
  std::vector<int> copies_of_part_;
  std::vector<char> lacks_molecules_;
  int point_count_ = 0; // They come first.
  std::vector<Site> placed_points_;

  // By shared body.
  std::vector<SharedRule> rules_;
  std::vector<int> part_of_, home_, copied_atom_;
  std::vector<double> keys_, molecules_;

  std::vector<Centre> centres_;
  std::vector<int> members_;
  std::vector<std::pair<int, int>> shares_; // An atom, and a shared body that it is in.
  int sharing_atoms_ = 0;
  std::vector<CentreNode> nodes_;
  std::vector<SlotRange> levels_[3]; // By round: plain sums, chains, then centres of centres.

  Buffer<Site> site_, total_;
  Buffer<double> molecule_;
  std::map<const std::vector<double> *, Buffer<double>> held_masses_;
  Buffer<SharedRule> rule_;
  Buffer<int> member_, atom_, first_share_, share_;
  Buffer<CentreNode> node_;
  Buffer<CentreSum> node_sum_;
  Buffer<Vec3d> gradient_;
  std::vector<Site> host_totals_;
  std::vector<Vec3d> host_gradients_;
};

} // namespace gpucoord
