// Runs Colvars on the first rank, and tells the others what it needs and what it found.
#include "colvars/run/session.h"
#include "colvars/translate/pair_sums.h"
#include "compute_gpucoord.h"
#include "lammps/bias_driver.h"
#include "lammps/colvars/atoms.h"
#include "lammps/colvars/pressure.h"
#include "lammps/mpi_communicator.h"
#include "lammps/run_command.h"
#include "lammps/sample_frame.h"
#include "lammps/script_variables.h"

#include "domain.h"
#include "universe.h"
#include "update.h"

namespace gpucoord {
namespace {

using LAMMPS_NS::LAMMPS;
using Call = ColvarsSession::Call;

// Wrapping atoms into the box changes the last bits.
bool are_close(const std::vector<double> &a, const std::vector<double> &b)
{
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double x, double y) { return std::abs(x - y) <= 1e-11 * std::abs(x); });
}

class ColvarsDriver final : public BiasDriver {
public:
  ColvarsDriver(LAMMPS *lmp, std::string who, WarnOnce &warn, ColvarsSettings settings,
                bool prefer_device)
      : lmp_(lmp), who_(std::move(who)), warn_(warn), settings_(std::move(settings)),
        prefer_device_(prefer_device), ranks_(lmp->world), atoms_(lmp, prefer_device, ranks_)
  {
    if (lmp->universe->nworlds > 1)
      MPI_Comm_split(lmp->universe->uworld, ranks_.rank() == 0 ? 0 : 1, lmp->universe->iworld,
                     &replicas_);
    on_root([&] {
      session_ = std::make_unique<ColvarsSession>(
          lmp, who_, [&warn](const std::string &text) { warn(text); }, settings_, replicas_);
    });
    share_array_shape();
  }

  ~ColvarsDriver() override
  {
    session_.reset();
    if (replicas_ != MPI_COMM_NULL) MPI_Comm_free(&replicas_);
  }

  [[nodiscard]] std::vector<std::string> computes() const override { return settings_.computes; }
  [[nodiscard]] const PrintSettings &print() const override { return settings_.print; }
  [[nodiscard]] bool sees_earlier_biases() override { return false; }
  [[nodiscard]] bool may_exert_force() const override { return exerts_force_; }
  [[nodiscard]] bool reads_final_forces() const override { return wants_total_forces_; }

  int modify(const std::vector<std::string> &words) override
  {
    note_redefinition(lmp_);
    last_inputs_.clear();
    Arguments in(words);
    const bool unwrapped = settings_.unwraps;
    if (!settings_.read_stock_keyword(lmp_, in)) {
      std::vector<std::string> line = words;
      for (std::string &word : line) word = substitute_variables(lmp_, word);
      on_root_with_atoms([&](const auto &gather) { session_->run_script(line, gather); });
      share_array_shape();
      return static_cast<int>(words.size());
    }
    if (unwrapped == settings_.unwraps) return 2;
    settings_.unwraps = unwrapped; // It stays so if the change is refused.
    on_root([&] {
      for (const auto &port : session_->ports())
        if (port->sum.has_centre_of_atoms())
          throw Failure("'unwrap' can't change, since a centre in colvar '" + port->colvar +
                        "' has been taken over: give it on the fix's line");
    });
    settings_.unwraps = !unwrapped;
    return 2;
  }

  std::vector<Combination> own_variables() override
  {
    std::vector<ComponentPort> ports;
    std::vector<int> ids;
    on_root_with_atoms([&](const auto &gather) {
      session_->configure(gather);
      for (const auto &port : session_->ports()) ports.push_back(*port);
      ids = *session_->proxy().get_atom_ids();
      exerts_force_ = session_->exerts_force();
      wants_total_forces_ = session_->proxy().total_forces_enabled() && !ids.empty();
    });
    share_array_shape();
    broadcast(&exerts_force_);
    broadcast(&wants_total_forces_);
    broadcast_all(ids);
    atoms_.choose(ids);
    broadcast_size(ports);
    for (ComponentPort &port : ports) {
      for (std::string *text : {&port.colvar, &port.compute}) broadcast_all(*text);
      for (std::vector<IdRange> &group : port.sum.ids) broadcast_all(group);
      broadcast(&port.sum.form);
    }
    return connect(ports);
  }

  void init(const std::vector<Dimension> & /*dimensions*/, bool inner_level) override
  {
    if (inner_level) throw Failure("Colvars must act on rRESPA's outermost level");
    const LAMMPS_NS::Domain &box = *lmp_->domain;
    if (box.triclinic == 0) return;
    if (box.xy == 0 && box.xz == 0 && box.yz == 0 && box.box_change_shape == 0) return;
    // Up to half the box's shortest side, LAMMPS's rule too finds the nearest image.
    for (int axis = 0; axis < box.dimension; ++axis)
      if (box.periodicity[axis] != 0 && longest_cutoff_ > box.prd[axis] / 2)
        warn_("in a tilted box, each pair of a coordination number takes its nearest image, while "
              "Colvars would take a further one for some distant pairs");
  }

  void send_for_atoms() override { atoms_.send_ahead(settings_.unwraps); }
  void prepare(ForceCall /*call*/, BiasState & /*state*/) override {}

  void apply(ForceCall call, BiasState &state) override
  {
    ranks_.guard([&] {
      const ColvarsAtoms::Table positions = atoms_.positions(settings_.unwraps);
      if (call.setup) {
        const ColvarsAtoms::Table masses = atoms_.masses_and_charges();
        if (session_) session_->set_up(masses);
      }
      if (session_) evaluate(call, state.values, positions);
      if (session_ && call.virial)
        state.virial =
            atoms_.size() == 0 ? Virial{} : virial_for_pressure(outcome_.virial, lmp_, who_, warn_);
      ranks_.agree();
    });
    std::vector<double> &numbers = outcome_.numbers;
    const std::size_t count = state.slopes.size();
    numbers.resize(1 + count + 3 * atoms_.size());
    broadcast(numbers.data(), numbers.size());
    state.energy = numbers.front();
    std::copy_n(numbers.begin() + 1, count, state.slopes.begin());
    atoms_.add_forces(numbers.data() + 1 + count);
  }

  void end_step() override
  {
    if (!wants_total_forces_) return;
    const ColvarsAtoms::Table forces = ranks_.guard([&] { return atoms_.forces(); });
    if (session_) session_->set_total_forces(forces);
  }

  void end_run() override
  {
    on_root([&] { session_->end_run(); });
  }

  [[nodiscard]] std::optional<std::array<int, 2>> array_shape() const override { return shape_; }

  double array_entry(int row, int column) override
  {
    double value = 0;
    on_root([&] { value = session_->array_entry(row, column); });
    broadcast(&value);
    return value;
  }

  // A record of our own under this ID is another bias's.
  RestartRecord save() override { return {}; }
  void restore(const RestartRecord & /*record*/) override
  {
    warn_("the restart file has another kind of bias under this ID, so Colvars starts afresh");
  }

  [[nodiscard]] const char *foreign_style() const override { return "colvars"; }

  std::string save_foreign() override
  {
    std::string record;
    on_root([&] { record = session_->save(); });
    return record;
  }

  void restore_foreign(const char *record) override
  {
    on_root([&] { session_->restore(record); });
  }

private:
  template <class Work> void on_root(const Work &work)
  {
    ranks_.guard([&] {
      if (ranks_.rank() == 0) work();
      ranks_.agree();
    });
  }

  // The work may ask for all atoms, which the other ranks wait to send.
  template <class Work> void on_root_with_atoms(const Work &work)
  {
    ranks_.guard([&] {
      if (ranks_.rank() == 0)
        work([&] {
          ranks_.max(1);
          return gather_sample(lmp_, ranks_);
        });
      while (ranks_.max(0) != 0) gather_sample(lmp_, ranks_);
    });
  }

  // From the first rank, once all are known to have got here.
  template <class T> void broadcast(T *items, std::size_t count = 1)
  {
    if (ranks_.size() == 1 || count == 0) return;
    MPI_Bcast(items, static_cast<int>(count * sizeof(T)), MPI_BYTE, 0, lmp_->world);
  }

  template <class Sequence> void broadcast_size(Sequence &items)
  {
    std::size_t size = items.size();
    broadcast(&size);
    items.resize(size);
  }

  template <class Sequence> void broadcast_all(Sequence &items)
  {
    broadcast_size(items);
    broadcast(items.data(), items.size());
  }

  void share_array_shape()
  {
    if (session_) shape_ = session_->array_shape();
    broadcast(&shape_);
  }

  // Gives each port a variable, and returns those that are not on the fix's line.
  std::vector<Combination> connect(const std::vector<ComponentPort> &ports)
  {
    const std::vector<std::string> &listed = settings_.computes;
    std::map<std::pair<std::string, CoordNum>, std::size_t> variable_of;
    for (std::size_t k = 0; k < listed.size(); ++k) variable_of.insert({{listed[k], {}}, k});
    std::vector<Combination> own;
    std::set<std::size_t> used;
    longest_cutoff_ = 0;
    for (std::size_t k = 0; k < ports.size(); ++k) {
      const auto [entry, is_new] =
          variable_of.insert({{ports[k].compute, ports[k].sum}, listed.size() + own.size()});
      if (is_new) own.push_back(combination_for(ports[k]));
      if (session_) session_->connect(k, entry->second);
      used.insert(entry->second);
    }
    for (std::size_t k = 0; k < listed.size(); ++k)
      if (used.count(k) == 0)
        warn_(settings_.file + " has no gpucoord component with 'compute " + listed[k] + "'");
    return own;
  }

  Combination combination_for(const ComponentPort &port)
  {
    if (port.sum.ids[0].empty())
      return LAMMPS_NS::ComputeGpucoord::find(lmp_, port.compute).combination();
    std::shared_ptr<ColvarHandle> &handle = handles_[port.sum];
    if (!handle) {
      require_room_for_colvars(handles_.size());
      handle = std::make_shared<ColvarHandle>(lmp_, who_ + ", colvar " + port.colvar,
                                              to_colvar(port.sum));
      handle->prefer_device = prefer_device_;
    }
    longest_cutoff_ = std::max(longest_cutoff_, handle->colvar().cutoff());
    return {{handle, 1}};
  }

  void evaluate(ForceCall call, const std::vector<double> &values,
                const ColvarsAtoms::Table &positions)
  {
    // The box may have changed round atoms that stayed, and with it their nearest images.
    const Lattice lattice = Lattice::of(AtomAccess(lmp_, false).box());
    std::vector<double> inputs = values;
    inputs.insert(inputs.end(), positions.begin(), positions.end());
    for (const Vec3d &edge : lattice.vector) inputs.insert(inputs.end(), {edge.x, edge.y, edge.z});

    const bool same_step = lmp_->update->ntimestep == last_step_;
    if (!call.dynamics || (same_step && !call.setup)) {
      outcome_ =
          session_->evaluate(call.setup ? Call::first_trial : Call::trial, values, positions);
    } else if (same_step && are_close(inputs, last_inputs_)) {
      outcome_ = last_outcome_; // A run that carries on from another must not take that step again.
    } else {
      last_outcome_ = outcome_ = session_->evaluate(Call::step, values, positions);
      last_step_ = lmp_->update->ntimestep;
      last_inputs_ = std::move(inputs);
    }
  }

  LAMMPS *lmp_;
  std::string who_;
  WarnOnce &warn_;
  ColvarsSettings settings_;
  bool prefer_device_;
  MpiCommunicator ranks_;
  MPI_Comm replicas_ = MPI_COMM_NULL;
  ColvarsAtoms atoms_;
  bool wants_total_forces_ = false;
  bool exerts_force_ = true;
  std::map<CoordNum, std::shared_ptr<ColvarHandle>> handles_;
  double longest_cutoff_ = 0; // Of the sums that have been taken over.
  ColvarsSession::Outcome outcome_;
  std::array<int, 2> shape_{};

  // On the first rank.
  std::unique_ptr<ColvarsSession> session_;
  LAMMPS_NS::bigint last_step_ = -1;
  std::vector<double> last_inputs_;
  ColvarsSession::Outcome last_outcome_;
};

} // namespace

std::unique_ptr<BiasDriver> make_colvars_driver(LAMMPS *lmp, const std::string &who, WarnOnce &warn,
                                                Arguments &arguments, bool prefer_device)
{
  return std::make_unique<ColvarsDriver>(lmp, who, warn, ColvarsSettings::parse(lmp, arguments),
                                         prefer_device);
}

} // namespace gpucoord
