// Combinations of colvars on LAMMPS's atoms, with an Engine for each placement that they need. All
// calls are collective, and raise LAMMPS's errors.
#pragma once

#include "graph/engine.h"
#include "lammps/atom_access.h"
#include "lammps/placement.h"
#include "lammps/point_virial.h"
#include "lammps/split_centre.h"

#include <map>

namespace gpucoord {

struct ListCounts {
  long from_bins = 0;
  long of_own_bins = 0;
};

class EngineSet {
public:
  // Each handle also gets an output of its own, after these, unless it has one among them.
  EngineSet(LAMMPS_NS::LAMMPS *lmp, std::vector<Combination> outputs, bool per_site = false);

  [[nodiscard]] const Handles &handles() const { return handles_; }
  [[nodiscard]] const std::vector<Combination> &outputs() const { return outputs_; }
  [[nodiscard]] bool has(const ColvarHandle &handle) const { return slots_.count(&handle) != 0; }
  [[nodiscard]] bool is_in_one_engine(int output) const { return in_one_engine_[output] != 0; }
  [[nodiscard]] double host_bytes() const;
  [[nodiscard]] double rows_of_pairs() const;
  [[nodiscard]] bool has_own_streams() const; // Whether all of it can work beside the force field.

  // False if the colvars now belong in other places.
  [[nodiscard]] bool is_well_placed();

  // At the start of a run: warns of a great cost, evaluates everything, and logs the plans.
  void set_up();

  // Of the set-up's evaluation.
  [[nodiscard]] bool has_no_pair_in_reach(const ColvarHandle &handle) const;

  // Adds those of the lists that this rank has built since the last call.
  void take_list_counts(ListCounts &counts);

  // Has KOKKOS bring up to date what the next forward() will read on its device.
  void upload_atoms() const;

  // The next forward() sees the positions that the atoms have now.
  void mark_positions();
  void forget_mark() { marked_ = false; }

  // As those of Engine. The handles' points must be current. The virial has LAMMPS's sign.
  void forward(const std::vector<char> &wanted, Request request, bool steady);
  void anticipate();
  void flush();
  const std::vector<double> &values();
  Virial backward(const std::vector<OutputAdjoint> &adjoints);
  std::vector<Vec3d> gradient(int output); // On this rank's atoms, and on the host.
  void confirm();

  // These two evaluate afresh. The second is for a set with one output, and an array on the host:
  // the gradient, and then the sites' values and their weights if there are columns for them.
  void add_value(const Combination &combination, double &sum);
  void add_per_atom(double factor, double *table, int columns);

private:
  // The colvars of one engine are in the same place, and take the same images.
  using Home = std::pair<Placement, Images>;

  struct PlacedEngine {
    Placement placement;
    AtomAccess access;
    Handles handles{}; // By the engine's number for the colvar.
    std::unique_ptr<Engine> engine{};
    long logged_plan = 0;
    ListCounts reported{};
  };

  // Where a handle's colvar is.
  struct Slot {
    Home home{};
    int colvar = 0;
    int output = -1;
    std::size_t chained = 0;           // Of its centres, when its engine was made.
    const char *logged_path = nullptr; // Null until a run wants its plan in the log.
  };

  template <class Work> void on_each(const Work &work);
  void make_engines();
  std::vector<Home> find_homes();
  PlacedEngine make_engine(const Home &home);
  void check_centres(CentreCheck check);
  void require_room_for_bonds() const;
  [[nodiscard]] bool takes_marks(const PlacedEngine &placed) const;
  Frame frame_for(PlacedEngine &placed, bool steady);
  void finish_all_reduces();
  void log_plans(PlacedEngine &placed);

  LAMMPS_NS::LAMMPS *lmp_;
  MpiCommunicator ranks_;
  std::vector<Combination> outputs_;
  bool per_site_;
  PointVirial point_virial_;
  std::string who_; // For a failure that is no one colvar's.
  Handles handles_;
  std::map<const ColvarHandle *, Slot> slots_;
  std::map<Home, PlacedEngine> engines_;
  std::vector<char> in_one_engine_; // By output.
  double bond_reach_ = 0;           // The longest of any compute.
  const ColvarHandle *furthest_reaching_ = nullptr;
  LAMMPS_NS::bigint centres_checked_at_ = -1;
  bool marked_ = false;
  std::vector<double> values_;
};

} // namespace gpucoord
