// Runs PLUMED on the first rank, so that any kernel will do, and tells the others what it needs and
// what it found.
#include "lammps/atom_access.h"
#include "lammps/bias_atoms.h"
#include "lammps/bias_driver.h"
#include "lammps/energy_coupling.h"
#include "lammps/errors.h"
#include "lammps/md_system.h"
#include "lammps/mpi_communicator.h"
#include "lammps/plumed_life.h"
#include "lammps/plumed_variables.h"
#include "lammps/run_command.h"
#include "plumed/run/checks.h"
#include "plumed/run/gradient_slopes.h"
#include "plumed/translate/biases.h"
#include "plumed/translate/report.h"

#include "atom.h"
#include "modify.h"
#include "output.h"
#include "timer.h"
#include "update.h"
#include "utils.h"

#include <algorithm>

namespace gpucoord {
namespace {

// The positions of a few atoms fit in one all-reduce of so many numbers.
constexpr std::size_t small_message = 63;

class PlumedDriver final : public BiasDriver {
public:
  PlumedDriver(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix, WarnOnce &warn,
               PlumedSettings settings, bool prefer_device)
      : lmp_(lmp), fix_(fix), warn_(warn), settings_(std::move(settings)), ranks_(lmp->world),
        prefer_device_(prefer_device), energy_(lmp, fix, warn)
  {
    ranks_.guard([&] {
      ranks_.widen(small_message);
      input_ = read_plumed_input(settings_.file, partition_suffix(lmp_));
      check_plumed_input(settings_, input_);
      if (is_root() && std::any_of(input_.actions.begin(), input_.actions.end(), loads_plugin))
        expose_plumed_kernel();
      list_other_computes();
      ranks_.agree();
    });
    for (const std::string &id : settings_.computes)
      if (input_.extra_cvs.count(id) == 0) warn_(settings_.file + " has no EXTRACV NAME=" + id);
    if (input_.has_energy) energy_.use();
    const auto note = [this](const std::string &text) {
      LAMMPS_NS::utils::logmesg(lmp_, who() + ": " + text + "\n");
    };
    ranks_.guard([&] {
      life_ = std::make_unique<PlumedLife>(
          lmp_, settings_, input_, ranks_, [this](const std::string &text) { warn_(text); }, note);
    });
  }

  [[nodiscard]] std::vector<std::string> computes() const override { return settings_.computes; }
  [[nodiscard]] const PrintSettings &print() const override { return settings_.print; }

  // Not before the first run, since atoms may be made after the fix.
  std::vector<Combination> own_variables() override
  {
    if (variables_) return variables_->combinations;
    PlumedVariables variables(lmp_, who(), settings_, input_, ranks_, prefer_device_);
    atom_count_ = lmp_->atom->natoms;
    ranks_.guard([&] {
      if (settings_.atoms.value_or(!variables.rewriting.input.needs_atoms.empty()))
        atoms_ = std::make_unique<BiasAtoms>(lmp_, prefer_device_, ranks_);
      ranks_.agree();
    });
    variables_ = std::make_unique<PlumedVariables>(std::move(variables));
    return variables_->combinations;
  }

  LabelledVariable labelled(const std::string &label) override
  {
    own_variables();
    return variables_->labelled(label);
  }

  [[nodiscard]] bool sees_earlier_biases() override { return input_.has_energy; }
  [[nodiscard]] std::string biased_count(const std::set<std::string> &computes) const override
  {
    return find_biased_count(input_, computes);
  }
  [[nodiscard]] bool may_exert_force() const override { return may_bias(input_.actions); }
  [[nodiscard]] bool can_stop() const override { return input_.can_stop; }
  [[nodiscard]] std::string change_of_frame() const override
  {
    return action_that_moves_atoms(input_);
  }

  RestartRecord save() override
  {
    return ranks_.guard([&] { return life_->save(); });
  }

  void restore(const RestartRecord &record) override { life_->restore(record); }

  void init(const std::vector<Dimension> &dimensions, bool inner_level) override
  {
    if (inner_level) throw Failure("PLUMED must act on rRESPA's outermost level");
    energy_.init(input_);
    if (life_->has_started() && dimensions != dimensions_)
      throw Failure("a variable has changed its unit since PLUMED started");
    dimensions_ = dimensions;
    variables_->warn_of_fixed_atoms();
    seconds_in_plumed_ = 0;
    if (atoms_) atoms_->forget();
    if (!variables_->combinations.empty()) require_same_atoms();
  }

  int modify(const std::vector<std::string> &words) override { return energy_.modify(words); }

  void end_run() override
  {
    note_end_of_steps(lmp_);
    ranks_.guard([&] { life_->end_run(); });
    report_what_stays();
  }

  void send_for_atoms() override
  {
    if (!wants_.atom_ids.empty()) atoms_->send_ahead(false);
  }

  void prepare(ForceCall call, BiasState &state) override
  {
    ranks_.guard([&] {
      if (life_->needs_start(call)) start(call);
      // Some minimisers vary it as they go.
      if (call.dynamics && lmp_->update->dt != timestep_)
        throw Failure("the timestep can't change once PLUMED has started");
      if (atoms_ || !variables_->combinations.empty()) require_same_atoms();
      share_wants(state.needed.size(), in_plumed(call, nullptr, [&] {
                    wants_ = life_->session().prepare(lmp_->update->ntimestep);
                  }));
    });
    state.needed = wants_.variable;
  }

  void apply(ForceCall call, BiasState &state) override
  {
    const LAMMPS_NS::bigint step = lmp_->update->ntimestep;
    const bool checkpoint = step == lmp_->update->laststep || step == lmp_->output->next_restart;
    const double potential_energy =
        energy_.is_used() && wants_.energy ? energy_.potential_energy() : 0;

    const std::vector<Gradient> gradients = due_gradients(state);
    ranks_.guard([&] {
      const Occasion occasion = life_->occasion_of(call);
      const Readers readers = life_->has_team() ? Readers::all_ranks : Readers::first_rank;
      if (!wants_.atom_ids.empty())
        atoms_->positions(wants_.atom_ids, false, readers, positions_);
      else if (atoms_)
        atoms_->forget();
      PlumedBias::Given given{state.values, positions_, AtomAccess(lmp_, false).box(),
                              potential_energy};
      if (!gradients.empty()) {
        given.short_gradients =
            short_gradients(variables_->rewriting.gradients, gradients, ids_on_host(), ranks_);
        ranks_.agree();
      }
      share_outcome(in_plumed(call, &given, [&] {
        outcome_ = life_->session().calculate(given, occasion, checkpoint);
      }));
    });
    for (std::size_t k = 0; k < outcome_.adjoints.size(); ++k)
      variables_->rewriting.arrays[k].values.host->adjoint = outcome_.adjoints[k];
    state.energy = outcome_.energy;
    state.slopes = outcome_.slopes;
    state.virial = outcome_.virial;
    if (energy_.is_used()) {
      energy_.apply(outcome_.force_factor, call.virial, state.virial);
      atoms_->scale_all_forces(outcome_.force_factor);
    }
    if (!wants_.atom_ids.empty()) atoms_->add_forces(outcome_.forces);
    // Again, if a fix halt has lifted the stop between two stretches of 'run every'.
    if (outcome_.stop || (input_.can_stop && run_is_stopped(lmp_))) stop_run(lmp_);
  }

private:
  [[nodiscard]] bool is_root() const { return ranks_.rank() == 0; }
  [[nodiscard]] std::string who() const { return std::string("Fix gpucoord ") + fix_->id; }

  // None on the steps when nothing reads their products.
  [[nodiscard]] std::vector<Gradient> due_gradients(const BiasState &state) const
  {
    const GradientPlan &plan = variables_->rewriting.gradients;
    std::vector<Gradient> gradients;
    if (!plan.is_due(lmp_->update->ntimestep)) return gradients;
    for (const std::size_t feed : plan.feeds) {
      const std::size_t variable = settings_.computes.size() + feed;
      gradients.push_back(state.needed[variable] != 0 ? state.gradient_of(variable)
                                                      : Gradient(lmp_->atom->nlocal));
    }
    return gradients;
  }

  [[nodiscard]] std::vector<std::int64_t> ids_on_host() const
  {
    Needs needs;
    needs.ids = true;
    const Atoms atoms = AtomAccess(lmp_, false).frame(needs).atoms;
    std::vector<std::int64_t> ids(atoms.count());
    for (int i = 0; i < atoms.count(); ++i) ids[i] = atoms.id[i];
    return ids;
  }

  // Returns the first rank's failure, which the others will hear of in place of its results.
  std::exception_ptr in_plumed(ForceCall call, const PlumedBias::Given *given,
                               const std::function<void()> &work)
  try {
    const double start = LAMMPS_NS::platform::walltime();
    life_->on_first_rank(work, given);
    if (is_root() && !variables_->costly.empty() && !call.setup)
      seconds_in_plumed_ += LAMMPS_NS::platform::walltime() - start;
    return nullptr;
  } catch (const Failure &) {
    return std::current_exception();
  } catch (const std::bad_alloc &) {
    return std::current_exception();
  }

  void report_what_stays()
  {
    const double seconds = std::exchange(seconds_in_plumed_, 0);
    const double whole = lmp_->timer->get_wall(LAMMPS_NS::Timer::TOTAL);
    if (seconds > 0 && whole > 0) // 'timer off' leaves no loop time.
      LAMMPS_NS::utils::logmesg(lmp_,
                                "{}: PLUMED took {:.1f}% of the time, and still computes {}\n",
                                who(), 100 * seconds / whole, some_of(variables_->costly));
  }

  void list_other_computes()
  {
    std::vector<std::string> &ids = settings_.computes;
    for (const std::string &id : input_.extra_cvs) {
      if (std::count(ids.begin(), ids.end(), id) != 0) continue;
      if (lmp_->modify->get_compute_by_id(id) == nullptr)
        throw Failure(settings_.file + " has EXTRACV NAME=" + id + ", but no compute has that ID");
      ids.push_back(id);
    }
  }

  void require_same_atoms() const
  {
    if (lmp_->atom->natoms != atom_count_)
      throw Failure("the number of atoms can't change while " + settings_.file + " uses atoms");
  }

  // At the first force call, so that the timestep may be set after the fix.
  void start(ForceCall call)
  {
    MdSystem system = describe_system(lmp_, atoms_ != nullptr, ranks_);
    // Our centres keep the masses of the first force call, even if that was a minimiser's.
    if (first_masses_.empty()) first_masses_ = system.mass;
    system.mass = first_masses_;
    system.dimensions = dimensions_;
    timestep_ = system.timestep;
    atom_count_ = lmp_->atom->natoms;
    life_->start(variables_->rewriting, std::move(system), call);
  }

  // The atoms' IDs are sent only when they change.
  void share_wants(std::size_t variables, const std::exception_ptr &failure)
  {
    wants_.variable.resize(variables);
    wants_.array_sizes.resize(variables_->rewriting.arrays.size());
    if (ranks_.size() == 1 && !failure) return;
    std::vector<std::int64_t> &ids = wants_.atom_ids;
    post_ = {wants_.energy ? 1.0 : 0.0, static_cast<double>(ids.size()),
             ids != shared_ids_ ? 1.0 : 0.0};
    post_.insert(post_.end(), wants_.variable.begin(), wants_.variable.end());
    post_.insert(post_.end(), wants_.array_sizes.begin(), wants_.array_sizes.end());
    ranks_.from_first(post_, failure);
    wants_.energy = post_[0] != 0;
    ids.resize(static_cast<std::size_t>(post_[1]));
    std::copy_n(post_.data() + 3, variables, wants_.variable.begin());
    std::copy_n(post_.data() + 3 + variables, wants_.array_sizes.size(),
                wants_.array_sizes.begin());
    if (post_[2] == 0) return;
    post_.assign(ids.begin(), ids.end());
    ranks_.from_first(post_, nullptr);
    ids.assign(post_.begin(), post_.end());
    shared_ids_ = ids;
  }

  void share_outcome(const std::exception_ptr &failure)
  {
    if (ranks_.size() == 1 && !failure) return;
    outcome_.make_room(wants_);
    outcome_.pack(post_);
    ranks_.from_first(post_, failure);
    outcome_.unpack(post_);
  }

  LAMMPS_NS::LAMMPS *lmp_;
  const LAMMPS_NS::Fix *fix_;
  WarnOnce &warn_;
  PlumedSettings settings_;
  PlumedInput input_;
  MpiCommunicator ranks_;

  bool prefer_device_;
  EnergyCoupling energy_;
  std::unique_ptr<PlumedVariables> variables_;
  std::unique_ptr<BiasAtoms> atoms_; // Null unless PLUMED has atoms.
  std::unique_ptr<PlumedLife> life_;
  std::vector<Dimension> dimensions_;
  std::vector<double> first_masses_;
  double timestep_ = 0;
  double seconds_in_plumed_ = 0; // In this run.
  LAMMPS_NS::bigint atom_count_ = 0;
  PlumedBias::Wants wants_;
  std::vector<std::int64_t> shared_ids_;
  PlumedBias::Outcome outcome_;
  std::vector<Vec3d> positions_;
  std::vector<double> post_;
};

} // namespace

std::unique_ptr<BiasDriver> make_plumed_driver(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix,
                                               WarnOnce &warn, PlumedSettings settings,
                                               bool prefer_device)
{
  return std::make_unique<PlumedDriver>(lmp, fix, warn, std::move(settings), prefer_device);
}

} // namespace gpucoord
