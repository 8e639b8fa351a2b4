// Some combinations of colvars on LAMMPS's atoms: a Engine for each place where they are evaluated.
// All calls are collective, and raise LAMMPS's errors.
#pragma once

#include "graph/engine.h"
#include "lammps/atom_access.h"
#include "lammps/placement.h"
#include "lammps/point_virial.h"
#include "lammps/split_centre.h"

#include <map>

namespace gpucoord {

class EngineSet {
public:
  // Each handle also gets an output of its own, after these, unless it has one among them.
  EngineSet(LAMMPS_NS::LAMMPS *lmp, std::vector<Combination> outputs, bool per_site = false);

  [[nodiscard]] const Handles &handles() const { return handles_; }
  [[nodiscard]] int output_count() const { return static_cast<int>(outputs_.size()); }
  [[nodiscard]] int output_of(const ColvarHandle &handle) const; // Or -1.
  [[nodiscard]] double host_bytes() const;

  // If not, a pull on it can have no stiffness.
  [[nodiscard]] bool is_in_one_place(int output) const { return in_one_place_[output] != 0; }

  // False if the colvars now belong in other places.
  [[nodiscard]] bool is_well_placed();

  // At the start of a run: warns of a great cost, evaluates everything, and logs the plans.
  void set_up();

  // Of the set-up's evaluation.
  [[nodiscard]] bool has_no_pair_in_reach(const ColvarHandle &handle) const;

  // As those of Engine. The handles' points must be current. The virial has LAMMPS's sign.
  void forward(const std::vector<char> &wanted, Request request, bool steady);
  void flush();

  // Has KOKKOS bring up to date what the next forward() will read on its device.
  void upload_atoms() const;

  // The next forward() sees the positions that the atoms have now.
  void mark_positions();
  void forget_mark() { marked_ = false; }

  const std::vector<double> &values();
  Virial backward(const std::vector<OutputAdjoint> &adjoints);
  void confirm();

  // For one output, to an array on the host: the gradient, and then the field if there are four
  // columns.
  void add_per_atom(double factor, double *table, int columns);

private:
  struct PlacedEngine {
    Placement placement;
    AtomAccess access;
    std::vector<int> handles; // By colvar.
    std::unique_ptr<Engine> engine;
    long logged_plan = 0;
  };

  struct Slot {
    std::size_t placed;
    int colvar;
    int output = -1;
    std::size_t chained = 0; // Of the handle's centres, when its batch was made.
    const char *logged_path = nullptr;
  };

  struct LongestBonds {
    double reach = 0;
    const ColvarHandle *handle = nullptr;
  };

  template <class Work> void on_each(const Work &work);
  void make_engines();
  void make_engine(Placement placement, const std::vector<Placement> &placements);
  void check_centres(CentreCheck check);
  void require_room_for_bonds() const;
  [[nodiscard]] bool takes_marks(const PlacedEngine &placed) const;
  Frame frame_for(PlacedEngine &placed, bool steady);
  void finish_all_reduces();
  void warn_of_cost(const ColvarHandle &handle, double pairs, double sites) const;
  void log_plans(PlacedEngine &placed);

  LAMMPS_NS::LAMMPS *lmp_;
  MpiCommunicator ranks_;
  std::vector<Combination> outputs_;
  bool per_site_;
  PointVirial point_virial_;
  LongestBonds longest_bonds_; // Of the computes.
  LAMMPS_NS::bigint centres_checked_at_ = -1;
  Handles handles_;
  std::map<const ColvarHandle *, int> number_;
  std::vector<Slot> slots_; // By handle.
  std::vector<char> in_one_place_;
  std::vector<PlacedEngine> placed_;
  std::string who_; // For a failure that is no one colvar's.
  bool marked_ = false;
  std::vector<double> values_;
  std::vector<double> parameters_;
};

} // namespace gpucoord
