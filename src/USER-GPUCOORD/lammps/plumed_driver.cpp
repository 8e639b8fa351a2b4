// Runs PLUMED on the first rank, so that any kernel will do, whatever MPI it was built for.
#include "bias/plumed_checks.h"
#include "colvar/atoms_by_id.h"
#include "lammps/atom_access.h"
#include "lammps/bias_driver.h"
#include "lammps/energy_coupling.h"
#include "lammps/errors.h"
#include "lammps/md_system.h"
#include "lammps/mpi_communicator.h"
#include "lammps/placement.h"
#include "lammps/plumed_life.h"
#include "lammps/plumed_variables.h"
#include "lammps/run_command.h"

#include "atom.h"
#include "modify.h"
#include "output.h"
#include "universe.h"
#include "update.h"

#include <algorithm>

namespace gpucoord {
namespace {

class PlumedDriver final : public BiasDriver {
public:
  PlumedDriver(LAMMPS_NS::LAMMPS *lmp, const LAMMPS_NS::Fix *fix, WarnOnce &warn,
               PlumedSettings settings, bool prefer_device)
      : lmp_(lmp), fix_(fix), warn_(warn), settings_(std::move(settings)), ranks_(lmp->world),
        prefer_device_(prefer_device), energy_(lmp, fix, warn)
  {
    ranks_.guard([&] {
      if (prefer_device) placement_ = place_with_atoms(lmp_, ranks_);
      input_ = read_plumed_input(settings_.file, partition_suffix(lmp_));
      check_plumed_input(settings_, input_);
      if (is_root()) check_kernel();
      list_other_computes();
      ranks_.agree();
    });
    for (const std::string &id : settings_.computes)
      if (input_.extra_cvs.count(id) == 0) warn_(settings_.file + " has no EXTRACV NAME=" + id);
    if (input_.has_energy) energy_.use();
    life_ = std::make_unique<PlumedLife>(lmp_, settings_, input_, ranks_,
                                         [this](const std::string &text) { warn_(text); });
  }

  ~PlumedDriver() override
  {
    life_.reset();
    if (replicas_ != MPI_COMM_NULL) MPI_Comm_free(&replicas_);
    if (own_ != MPI_COMM_NULL) MPI_Comm_free(&own_);
  }

  [[nodiscard]] std::vector<std::string> computes() const override { return settings_.computes; }
  [[nodiscard]] const PrintSettings &print() const override { return settings_.print; }

  // Not before the first run, since atoms may be made after the fix.
  std::vector<Combination> own_variables() override
  {
    if (variables_) return variables_->combinations;
    PlumedVariables variables(lmp_, std::string("Fix gpucoord ") + fix_->id, settings_, input_,
                              ranks_, prefer_device_);
    atom_count_ = lmp_->atom->natoms;
    ranks_.guard([&] {
      if (settings_.atoms.value_or(!variables.rewriting.input.needs_atoms.empty()))
        selection_.emplace(make_backend(lmp_, placement_, ranks_), ranks_);
      ranks_.agree();
    });
    variables_ = std::make_unique<PlumedVariables>(std::move(variables));
    return variables_->combinations;
  }

  [[nodiscard]] bool sees_earlier_biases() override { return input_.has_energy; }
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
    variables_->require_same_boundaries();
    if (!variables_->combinations.empty()) require_same_atoms();
  }

  int modify(const std::vector<std::string> &words) override { return energy_.modify(words); }

  void end_run() override
  {
    note_end_of_steps(lmp_);
    ranks_.guard([&] { life_->end_run(); });
  }

  void prepare(ForceCall call, BiasState &state) override
  {
    ranks_.guard([&] {
      if (life_->needs_start(call)) start();
      // Some minimisers vary it as they go.
      if (call.dynamics && lmp_->update->dt != timestep_)
        throw Failure("the timestep can't change once PLUMED has started");
      if (selection_ || !variables_->combinations.empty()) require_same_atoms();
      if (is_root()) wants_ = life_->session().prepare(lmp_->update->ntimestep);
      wants_.variable.resize(state.needed.size());
      double sizes[2] = {static_cast<double>(wants_.atom_ids.size()), wants_.energy ? 1.0 : 0.0};
      broadcast(wants_.variable.data(), wants_.variable.size());
      if (!selection_) return;
      broadcast(sizes, 2);
      wants_.atom_ids.resize(static_cast<std::size_t>(sizes[0]));
      wants_.energy = sizes[1] != 0;
      broadcast(wants_.atom_ids.data(), wants_.atom_ids.size());
    });
    state.needed = wants_.variable;
  }

  void apply(ForceCall call, BiasState &state) override
  {
    const LAMMPS_NS::bigint step = lmp_->update->ntimestep;
    const bool checkpoint = step == lmp_->update->laststep || step == lmp_->output->next_restart;
    const double potential_energy =
        energy_.is_used() && wants_.energy ? energy_.potential_energy() : 0;

    ranks_.guard([&] {
      const Occasion occasion = life_->occasion_of(call);
      Needs ids;
      ids.ids = true;
      if (!wants_.atom_ids.empty())
        selection_->gather(access().frame(ids), wants_.atom_ids, positions_);
      if (is_root())
        outcome_ = life_->session().calculate(
            {state.values, positions_, access().box(), potential_energy}, occasion, checkpoint);
      share_outcome();
    });
    state.energy = outcome_.energy;
    state.slopes = outcome_.slopes;
    state.virial = outcome_.virial;
    if (energy_.is_used()) energy_.apply(outcome_.force_factor, call.virial, state.virial);
    if (!wants_.atom_ids.empty())
      access().change_forces([&](const AtomArray &forces) {
        ranks_.guard([&] { selection_->scatter(outcome_.forces, forces); });
      });
    // Again, if a fix halt has lifted the stop between two stretches of 'run every'.
    if (outcome_.stop || (input_.can_stop && run_is_stopped(lmp_))) stop_run(lmp_);
  }

private:
  [[nodiscard]] AtomAccess access() const { return {lmp_, reads_kokkos_views(placement_)}; }

  [[nodiscard]] bool is_root() const { return ranks_.rank() == 0; }
  [[nodiscard]] bool joins_replicas() const
  {
    return !input_.needs_replicas.empty() && lmp_->universe->nworlds > 1;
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

  void check_kernel() const
  {
    const void *their_mpi = plumed_kernel_symbol("MPI_Comm_size");
    if (input_.has_walkers && lmp_->universe->nworlds == 1)
      throw Failure("WALKERS_MPI needs two or more partitions: start LAMMPS with -partition");
    if (joins_replicas() && their_mpi != reinterpret_cast<const void *>(&MPI_Comm_size))
      throw Failure(
          input_.needs_replicas +
          " needs a PLUMED kernel built with the MPI library of this LAMMPS, but this one has " +
          (their_mpi == nullptr ? "no MPI" : "another"));
  }

  // At the first force call, so that the timestep may be set after the fix.
  void start()
  {
    if (joins_replicas() && own_ == MPI_COMM_NULL) {
      MPI_Comm_split(lmp_->universe->uworld, ranks_.rank(), lmp_->universe->iworld, &replicas_);
      MPI_Comm_split(lmp_->world, ranks_.rank(), 0, &own_);
    }
    MdSystem system = describe_system(lmp_, selection_.has_value(), ranks_);
    system.dimensions = dimensions_;
    if (joins_replicas()) {
      system.own_mpi = static_cast<const void *>(&own_);
      system.replica_mpi = static_cast<const void *>(&replicas_);
    }
    timestep_ = system.timestep;
    atom_count_ = lmp_->atom->natoms;
    life_->start(variables_->rewriting, std::move(system), replicas_);
  }

  template <class T> void broadcast(T *data, std::size_t count)
  {
    if (ranks_.size() == 1) return;
    post_.assign(count, 0);
    if (is_root())
      std::transform(data, data + count, post_.begin(),
                     [](T value) { return static_cast<double>(value); });
    ranks_.sum(post_.data(), count);
    std::transform(post_.begin(), post_.end(), data,
                   [](double value) { return static_cast<T>(value); });
  }

  void share_outcome()
  {
    double head[3 + virial_size] = {outcome_.energy, outcome_.force_factor,
                                    outcome_.stop ? 1.0 : 0.0};
    std::copy(outcome_.virial.begin(), outcome_.virial.end(), head + 3);
    broadcast(head, std::size(head));
    outcome_.energy = head[0];
    outcome_.force_factor = head[1];
    outcome_.stop = head[2] != 0;
    std::copy_n(head + 3, virial_size, outcome_.virial.begin());
    outcome_.slopes.resize(wants_.variable.size());
    broadcast(outcome_.slopes.data(), outcome_.slopes.size());
    outcome_.forces.resize(wants_.atom_ids.size());
    if (!outcome_.forces.empty()) broadcast(&outcome_.forces.front().x, 3 * outcome_.forces.size());
  }

  LAMMPS_NS::LAMMPS *lmp_;
  const LAMMPS_NS::Fix *fix_;
  WarnOnce &warn_;
  PlumedSettings settings_;
  PlumedInput input_;
  MpiCommunicator ranks_;
  MPI_Comm own_ = MPI_COMM_NULL;
  MPI_Comm replicas_ = MPI_COMM_NULL;
  Placement placement_ = Placement::cpu; // Of the gathering of PLUMED's atoms.
  bool prefer_device_;
  EnergyCoupling energy_;
  std::unique_ptr<PlumedVariables> variables_;
  std::optional<AtomsById> selection_;
  std::unique_ptr<PlumedLife> life_;
  std::vector<Dimension> dimensions_;
  double timestep_ = 0;
  LAMMPS_NS::bigint atom_count_ = 0;
  PlumedBias::Wants wants_;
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
