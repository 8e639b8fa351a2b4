// The site sets of an engine: their members, their order in cells, and their halos.
#pragma once

#include "neighbor/halo_plan.h"
#include "neighbor/halo_stages.h"
#include "neighbor/virtual_bodies.h"

#include <deque>

namespace gpucoord {

// Which sites of a side a rank holds. On one rank, the three are the same.
enum class Scope : std::uint8_t { own, with_halo, all };

class SiteSets {
public:
  SiteSets(Backend &backend, Mailbox &mailbox, Communicator &ranks, Membership &membership,
           VirtualBodies &virtuals, SiteTables &tables);

  // Planning. Sets keep their numbers and their memory from plan to plan.
  void begin_plan();
  int use(const std::vector<int> &parts, bool by_molecule, Scope scope);
  void want_cells(int set, double cutoff);
  void want_tiles(int set, double cutoff, bool mixed);

  // Packs the set as for tiles, and makes all other ranks' sites its halo.
  void want_whole(int set, double cell_cutoff);

  // Gives the sets their members, after a plan or a regrouping. Collective.
  void fill();

  [[nodiscard]] const SetView &operator[](int set) const { return sets_[set].view; }

  // How many of this plan's calls to use() were for a set that has shared bodies on some rank.
  [[nodiscard]] int uses_of_shared() const { return uses_of_shared_; }

  // The shortest cutoff of a set that has cells; infinite if none has.
  [[nodiscard]] double shortest_cutoff() const;

  // Plans the halos for this radius, and sorts the sets that have cells, by the tables' bins if
  // those have any.
  void sort(const Frame &frame, double halo_radius);

  // Of the last sort.
  [[nodiscard]] int sorted_sets(bool from_bins) const;

  // Whether a set has atoms, and yet was sorted without LAMMPS's bins.
  [[nodiscard]] bool lacks_bins(int set) const;

  // The positions in all halos, as one exchange. See Communicator::announce().
  void announce_halos();
  void pack_halos();
  void send_halos(bool packed_by_mark = false);
  void receive_halos();

  // Fills in `width` numbers for each slot of the sets' halos.
  void exchange_values(const std::vector<ValuesOfSet> &arrays, int width = 1);

  // The same in three parts. If the second comes straight after an all-reduce, and the backend has
  // finished the first before that, it needs none of its own.
  void pack_values(const std::vector<ValuesOfSet> &arrays, int width = 1);
  void send_values_after_all_reduce();
  void place_values(const std::vector<ValuesOfSet> &arrays, int width = 1);

  void track(Tracking tracking, Status *next_status);

private:
  struct Set {
    explicit Set(Backend &backend);

    bool in_use = false;
    Scope scope = Scope::own;
    double total = 0;
    std::vector<int> parts;
    bool by_molecule = false;
    bool has_atoms = false;
    double cell_cutoff = no_cutoff;
    double tile_cutoff = 0;
    bool mixed = false;
    bool whole = false;
    SetView view;
    HaloPlan halo;

    Buffer<int> body, slot_of_source;
    Buffer<Vec3d> reference;
    Buffer<Vec3f> pruned_at;
    Buffer<Site> site;
    Buffer<GridSite> grid_site;
    Buffer<Cell> cells;

    [[nodiscard]] bool has_tiles() const { return tile_cutoff > 0; }
    [[nodiscard]] bool has_cells() const { return has_tiles() || cell_cutoff != no_cutoff; }
    [[nodiscard]] bool has_halo() const { return in_use && scope == Scope::with_halo; }
  };

  // Of one exchange: the counts of items by rank, for one set after the other.
  struct Counts {
    std::vector<int> sent, received;
    std::size_t all_sent = 0;
    std::size_t all_received = 0;

    void clear();
    void add(const HaloPlan &halo);
  };

  void publish();
  [[nodiscard]] Exchange halo_messages() const;
  [[nodiscard]] Exchange value_messages() const;
  void plan_halos(double radius);
  void make_room(Set &set, const Frame &frame);
  void sort(int number);

  Backend &backend_;
  Communicator &ranks_;
  Membership &membership_;
  VirtualBodies &virtuals_;
  SiteTables &tables_;
  HaloPlanner planner_;
  std::map<std::tuple<std::vector<int>, bool, Scope>, int> number_;
  std::deque<Set> sets_;
  int uses_of_shared_ = 0;
  std::vector<Span> spans_;

  Buffer<int> member_;
  Buffer<SetView> view_;
  Buffer<Span> span_;
  Buffer<Site> halo_, sort_scratch_;
  Counts site_counts_, value_counts_;
  int value_width_ = 1;

  // The messages, which are mapped unless MPI reaches the backend's memory. Each exchange starts
  // with a wait, so what has arrived is used up before the next.
  Buffer<Site> sites_out_, sites_in_;
  Buffer<double> values_out_, values_in_;
};

} // namespace gpucoord
