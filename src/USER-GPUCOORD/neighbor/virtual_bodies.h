// The bodies that aren't atoms. They are of two kinds.
//
// The centres of molecules, and others that come in great numbers, are *owned*: each lives on one
// rank, as an atom does, and other ranks send it the members that they have.
//
// Fixed points, the remaining centres, and copies of the sites of a small side are *shared*: all
// ranks know them, through one all-reduce.
#pragma once

#include "neighbor/centre_homes.h"
#include "neighbor/centre_trees.h"
#include "neighbor/membership.h"

namespace gpucoord {

// A fixed point, and the derivative of the bias by its position.
struct PointGradient {
  Vec3d position;
  Vec3d gradient;
  int part;
};

class VirtualBodies {
public:
  VirtualBodies(Backend &backend, Mailbox &mailbox, Communicator &ranks, Membership &membership,
                SiteTables &tables);

  // Before the first regrouping: decides which of these parts' centres are owned.
  void note_side(const std::vector<int> &parts);

  // A regrouping, which is collective: begin(), any number of add_bodies(), then finish(). The
  // first is true if a part has other sites or problems than before.
  bool begin();
  void finish();

  // Appends the bodies of a part's sites: all of them, or this rank's share.
  void add_bodies(int part, bool all, std::vector<int> &bodies);

  // Whether those are shared bodies.
  [[nodiscard]] bool are_shared(int part, bool all) const
  {
    return (all && ranks_.size() > 1) ||
           (membership_.part(part).kind != SitePart::Kind::atoms && !parts_[part].is_owned);
  }

  [[nodiscard]] int count() const { return count_of(rules_); }
  [[nodiscard]] std::int64_t site_count(int part) const;

  // Empty unless the part has no sites for a reason that is the user's mistake.
  [[nodiscard]] std::string problem(int part) const;

  // The atom of this rank that a body is, or is a copy of; else -1.
  [[nodiscard]] int atom_of(int body) const;

  // The molecule whose centre an owned body is, or else 0.
  [[nodiscard]] double molecule_of(int body) const { return info_[body - atoms()].molecule; }

  // Whether it takes messages to place the bodies.
  [[nodiscard]] bool need_messages() const { return sends_members() || are_in_parts(); }

  // These two bring the positions up to date, and the first ends with the last of those messages.
  // There is a position for each part, which only points use.
  void sum_parts(const std::vector<Vec3d> &points);
  void place();

  // These two enclose the stages that add to the bodies' gradients. Unless each rank has the
  // `whole` of the shared bodies' gradients, the ranks add them up.
  void clear_gradients();
  void spread_gradients(bool whole);

  // Of the last spread_gradients(). Waits.
  [[nodiscard]] std::vector<PointGradient> point_gradients() const;

private:
  struct Part {
    bool is_owned = false;
    int first = -1; // Of this rank's bodies, if they are owned.
    int count = 0;
    int first_copy = -1;
    double total = 0;
    double without_molecule = 0; // Counts atoms, and the next one molecules.
    double without_ends = 0;
  };

  struct Info {
    int home = -1; // The rank whose site it is.
    int copied_atom = -1;
    double molecule = 0;
  };

  [[nodiscard]] int atoms() const { return tables_.bodies.atoms.count(); }
  [[nodiscard]] int shared_count() const { return count() - first_shared_; }
  [[nodiscard]] bool sends_members() const { return ranks_.size() > 1 && has_owned_; }
  [[nodiscard]] bool are_in_parts() const
  {
    return ranks_.size() > 1 && shared_count() > point_count_;
  }

  const double *held_masses_of(const SitePart &part);
  int add(int part, Rule rule, int home = -1);
  std::vector<CentreMember> members_of_owned();
  void add_owned_centres();
  void add_owned_centre(int part, const std::vector<int> &members, double molecule);
  void count_owned_centres();
  void add_chains(int part);
  int first_copy(int part);
  void place_owned();
  void copy_shared_totals(const Site *from, Site *to);

  Backend &backend_;
  Mailbox &mailbox_;
  Communicator &ranks_;
  Membership &membership_;
  SiteTables &tables_;
  CentreTrees trees_;
  std::vector<Part> parts_;
  bool has_owned_ = false;

  // The bodies are in this order: sent members, received ones, owned centres, points, other shared.
  int sent_ = 0;
  int received_ = 0;
  int first_shared_ = 0;
  int point_count_ = 0;
  std::vector<int> sent_counts_, received_counts_;
  std::vector<BodyRule> rules_;
  std::vector<Info> info_;
  std::vector<double> keys_, molecules_;
  std::vector<Site> placed_points_;

  Buffer<Site> site_, total_;
  Buffer<Site> shared_totals_; // Where MPI can read them.
  Buffer<double> molecule_;
  std::map<const std::vector<double> *, Buffer<double>> held_masses_;
  Buffer<BodyRule> rule_;
  Buffer<Vec3d> gradient_;
  std::vector<Site> totals_out_, totals_in_;
  std::vector<Vec3d> gradients_out_, gradients_in_;
};

} // namespace gpucoord
