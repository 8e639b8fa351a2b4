// A bias from PLUMED, in the MD program's units throughout.
#pragma once

#include "bias/colvar_file.h"
#include "bias/md_units.h"
#include "core/arguments.h"
#include "core/box.h"
#include "core/pair_term.h"
#include "plumed/run/site_feeds.h"
#include "plumed/run/stop.h"
#include "plumed/translate/takeover.h"

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace gpucoord {

struct PlumedSettings {
  std::string file;
  std::vector<std::string> computes;
  std::string log; // Empty for the screen.
  std::optional<double> temperature;
  std::optional<bool> restart;
  std::optional<bool> atoms;    // Unless it is set, PLUMED gets them if it uses them.
  std::optional<bool> replicas; // Unless it is set, they are joined if all turn up.
  Takeover takeover = Takeover::automatic;
  PrintSettings print;
};

// `arguments` start after the word "plumed".
PlumedSettings parse_plumed(Arguments arguments);

// Throws if the input asks for what the settings don't supply.
void check_plumed_input(const PlumedSettings &settings, const PlumedInput &input);

enum class Dimension : std::uint8_t { count, length, mixed };

struct MdSystem : MdUnits {
  double boltzmann = 1;
  double timestep = 0;
  std::string suffix;                // Of this partition's files.
  std::vector<Dimension> dimensions; // Of each compute.
  std::vector<double> mass, charge;  // By atom ID from 1; empty without atoms.
};

// A call that has PLUMED work. Ranks that share that work must all make the same ones.
struct PlumedOrder {
  enum class Kind : std::uint8_t {
    prepare,
    activate,
    set_step,
    calculate,
    update,
    run_final_jobs,
    start,
    end,
    rest
  };
  Kind kind;
  std::int64_t argument = 0; // The step, or whether an update is a checkpoint.
};

class PlumedBias {
public:
  // The variables are the computes, the feeds and the exports. If there is a `text`, PLUMED reads
  // that and not the user's file. The instance must be new.
  PlumedBias(std::unique_ptr<PlumedInstance> instance, const PlumedSettings &settings,
             const Rewriting &rewriting, const std::optional<std::string> &text, MdSystem system);
  void watch_for_stops(const PlumedInput &input) { stops_.add_twins(input, plumed_); }

  struct Wants {
    std::vector<char> variable;
    std::vector<std::int64_t> atom_ids;
    bool energy = false;
    std::vector<std::int64_t>
        array_sizes; // Of each array that is fed, or zero if it is not wanted.
  };

  struct Given {
    const std::vector<double> &values;
    const std::vector<Vec3d> &positions; // Of the wanted atoms.
    Box box;
    double potential_energy;
    std::vector<double> short_gradients{}; // When their plan is due.
  };

  struct Outcome {
    double energy = 0;
    std::vector<double> slopes;
    std::vector<Vec3d> forces; // On the wanted atoms.
    std::vector<std::vector<double>>
        adjoints; // For each array that is fed: by site, if it was wanted.
    std::array<double, virial_size> virial{};
    double force_factor = 1; // A bias on the energy scales all earlier forces and their virial.
    bool stop = false;

    // As plain numbers, for another process, which must make room before it unpacks them.
    void make_room(const Wants &wants);
    void pack(std::vector<double> &numbers) const;
    void unpack(const std::vector<double> &numbers);
  };

  // Only a calculation is given anything. The last three kinds are for the owner.
  void obey(const PlumedOrder &order, const Given *given);
  [[nodiscard]] const Wants &wants() const { return wants_; }

  [[nodiscard]] const Outcome &outcome() const { return outcome_; }
  void replace_slopes(const std::vector<double> &slopes) { outcome_.slopes = slopes; }

  // Whether the outcome is that of this step and, up to rounding, of these values.
  [[nodiscard]] bool has_calculated(const Given &given) const;

  // For a forked process, which has none of the original's other threads.
  void use_one_thread();

private:
  struct Slot {
    bool used;
    Feed feed;
    std::string is_needed = "isExtraCVNeeded " + feed.name;
    double value = 0;
    double force = 0;

    [[nodiscard]] double converted(double ours) const { return feed.factor * ours + feed.offset; }
  };

  void set_step(std::int64_t step);
  // Makes the actions of that step the active ones.
  void activate(std::int64_t step);
  void prepare(std::int64_t step);
  void calculate(const Given &given);
  // Lets the active actions add to their history and write their rows.
  void update(bool checkpoint);

  void add_slots(const PlumedSettings &settings, const Rewriting &rewriting);
  void give_pointers();
  void list_wanted_atoms();
  void hand_over_atoms(const Given &given);
  void hand_over_gradients(const Given &given);
  void take_off_virial(std::size_t atom, const Vec3d &force);
  void take_off_own_forces(const Given &given);
  void take_back_forces();

  // PLUMED keeps pointers into these, so they come before it.
  MdSystem system_;
  double thermal_energy_ = 0;
  UnitFactors factors_;
  std::int64_t atom_count_; // Without the further atoms of the arrays.
  std::vector<Slot> slots_;
  GradientPlan gradients_;
  std::size_t first_feed_; // Among the slots.
  std::vector<Slot> gradient_slots_;
  SiteFeeds sites_;
  std::vector<Vec3d> position_, force_;
  Vec3d cell_[3]{};
  double virial_[3][3]{};
  double potential_energy_ = 0;
  long step_ = 0;
  std::optional<long> calculated_step_;
  std::vector<std::int64_t> calculated_ids_, further_ids_;
  std::vector<double> calculated_values_;
  int stop_flag_ = 0;
  bool has_committor_;
  bool has_pointers_ = false;
  bool flag_raised_ = false;
  bool flag_obeyed_ = false;
  PlumedStop stops_;
  Wants wants_;
  Outcome outcome_;
  std::unique_ptr<PlumedInstance> instance_;
  const PlumedInstance &plumed_ = *instance_;
};

} // namespace gpucoord
