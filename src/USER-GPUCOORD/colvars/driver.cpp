// Runs Colvars on the first rank, and tells the others what it needs and what it found.
#include "colvars/atoms.h"
#include "colvars/pressure.h"
#include "colvars/session.h"
#include "compute_gpucoord_base.h"
#include "input/keywords.h"
#include "lammps/atom_access.h"
#include "lammps/bias_driver.h"
#include "lammps/run_command.h"
#include "lammps/sample_frame.h"

#include "domain.h"
#include "universe.h"
#include "update.h"

#include <algorithm>
#include <sstream>

namespace gpucoord {
namespace {

using LAMMPS_NS::LAMMPS;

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
        prefer_device_(prefer_device), ranks_(lmp->world), atoms_(lmp, ranks_)
  {
    if (lmp->universe->nworlds > 1)
      MPI_Comm_split(lmp->universe->uworld, ranks_.rank() == 0 ? 0 : 1, lmp->universe->iworld,
                     &replicas_);
    on_root([&] {
      session_ = std::make_unique<ColvarsSession>(lmp, who_, warn, settings_, replicas_);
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
    last_.is_valid = false;
    Arguments in(words);
    const bool unwrapped = settings_.rules.unwraps;
    if (!settings_.read_stock_keyword(lmp_, in)) {
      std::vector<std::string> line = words;
      for (std::string &word : line) word = substitute_variables(lmp_, word);
      on_root_with_atoms([&](const auto &gather) { session_->run_script(line, gather); });
      share_array_shape();
      return static_cast<int>(words.size());
    }
    if (unwrapped != settings_.rules.unwraps) {
      settings_.rules.unwraps = unwrapped;
      on_root([&] {
        for (const auto &port : session_->ports())
          if (port->has_centre_of_atoms)
            throw Failure("'unwrap' can't change, since a centre in colvar '" + port->colvar +
                          "' has been taken over: give it on the fix's line");
      });
      settings_.rules.unwraps = !unwrapped;
    }
    return 2;
  }

  std::vector<Combination> own_variables() override
  {
    std::string lines; // For each port, its colvar and its definition.
    std::vector<double> ids;
    on_root_with_atoms([&](const auto &gather) {
      session_->configure(gather);
      ports_.clear(); // A script may have deleted their components.
      ports_ = session_->ports();
      for (const auto &port : ports_) lines += port->colvar + "\n" + port->definition + "\n";
      ids = session_->atom_ids();
      ids.push_back(session_->exerts_force() ? 1 : 0);
      ids.push_back(session_->wants_total_forces() ? 1 : 0);
    });
    share_array_shape();
    broadcast(lines, MPI_CHAR);
    broadcast(ids, MPI_DOUBLE);
    wants_total_forces_ = ids.back() != 0 && ids.size() > 2;
    exerts_force_ = ids[ids.size() - 2] != 0;
    ids.resize(ids.size() - 2);
    atoms_.choose(std::move(ids));
    return connect(lines);
  }

  void init(const std::vector<Dimension> & /*dimensions*/, bool inner_level) override
  {
    if (inner_level) throw Failure("Colvars must act on rRESPA's outermost level");
    if (lmp_->domain->triclinic != 0) warn_of_tilt();
  }

  void prepare(ForceCall /*call*/, BiasState & /*state*/) override {}

  void apply(ForceCall call, BiasState &state) override
  {
    ranks_.guard([&] {
      const ColvarsAtoms::Table &positions =
          atoms_.positions(settings_.rules.unwraps, call.dynamics && !call.setup);
      if (call.setup) {
        const ColvarsAtoms::Table &masses = atoms_.masses_and_charges();
        if (session_) session_->set_up(masses);
      }
      if (session_) evaluate(call, state.values, positions);
      if (session_ && call.virial)
        state.virial =
            atoms_.size() == 0 ? Virial{} : virial_for_pressure(virial_, lmp_, who_, warn_);
      ranks_.agree();
    });
    const std::size_t count = state.slopes.size();
    outcome_.resize(1 + count + 3 * atoms_.size());
    if (ranks_.size() > 1)
      MPI_Bcast(outcome_.data(), static_cast<int>(outcome_.size()), MPI_DOUBLE, 0, lmp_->world);
    state.energy = outcome_.front();
    std::copy_n(outcome_.begin() + 1, count, state.slopes.begin());
    atoms_.add_forces(outcome_.data() + 1 + count);
  }

  void end_step() override
  {
    if (!wants_total_forces_) return;
    const ColvarsAtoms::Table &forces = atoms_.forces();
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
    MPI_Bcast(&value, 1, MPI_DOUBLE, 0, lmp_->world);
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

  // Up to half the box's shortest side, LAMMPS's rule too finds the nearest image.
  void warn_of_tilt()
  {
    const LAMMPS_NS::Domain &box = *lmp_->domain;
    if (box.xy == 0 && box.xz == 0 && box.yz == 0 && box.box_change_shape == 0) return;
    for (const auto &port : ports_)
      for (int axis = 0; axis < box.dimension; ++axis)
        if (box.periodicity[axis] != 0 && port->cutoff > box.prd[axis] / 2)
          warn_(
              "in a tilted box, each pair of a coordination number takes its nearest image, while "
              "Colvars would take a further one for some distant pairs");
  }

  template <class Sequence> void broadcast(Sequence &items, MPI_Datatype type)
  {
    items.resize(static_cast<std::size_t>(ranks_.max(static_cast<double>(items.size()))));
    MPI_Bcast(items.data(), static_cast<int>(items.size()), type, 0, lmp_->world);
  }

  void share_array_shape()
  {
    if (session_) shape_ = session_->array_shape();
    MPI_Bcast(shape_.data(), 2, MPI_INT, 0, lmp_->world);
  }

  // Gives each port a variable, and returns those that are not on the fix's line.
  std::vector<Combination> connect(const std::string &lines)
  {
    std::vector<Combination> own;
    std::map<std::string, std::size_t> variable_of;
    const std::vector<std::string> &listed = settings_.computes;
    for (std::size_t k = 0; k < listed.size(); ++k) variable_of.emplace("c_" + listed[k], k);
    variable_of_port_.clear();
    std::istringstream in(lines);
    for (std::string colvar, definition;
         std::getline(in, colvar) && std::getline(in, definition);) {
      const auto [entry, is_new] = variable_of.emplace(definition, listed.size() + own.size());
      variable_of_port_.push_back(entry->second);
      if (is_new) own.push_back(combination_for(colvar, definition));
    }
    for (std::size_t k = 0; k < listed.size(); ++k)
      if (std::count(variable_of_port_.begin(), variable_of_port_.end(), k) == 0)
        warn_(settings_.file + " has no gpucoord component with 'compute " + listed[k] + "'");
    return own;
  }

  Combination combination_for(const std::string &colvar, const std::string &definition)
  {
    if (definition.rfind("c_", 0) == 0)
      return LAMMPS_NS::ComputeGpucoordBase::find(lmp_, definition.substr(2)).combination();
    std::shared_ptr<ColvarHandle> &handle = handles_[definition];
    if (!handle) {
      if (handles_.size() > max_colvars)
        throw Failure("there can be at most " + std::to_string(max_colvars) + " variables");
      handle = std::make_shared<ColvarHandle>(
          lmp_, who_ + ", colvar " + colvar,
          parse_coordination("all", Arguments(LAMMPS_NS::utils::split_words(definition))));
      handle->prefer_device = prefer_device_;
    }
    return {{handle, 1}};
  }

  void evaluate(ForceCall call, const std::vector<double> &values,
                const ColvarsAtoms::Table &positions)
  {
    const LAMMPS_NS::bigint step = lmp_->update->ntimestep;
    const bool same_step = step == last_.step;
    // The box may have changed round atoms that stayed, and with it their nearest images.
    std::vector<double> lattice;
    const Lattice periods = Lattice::of(AtomAccess(lmp_, false).box());
    for (const Vec3d &edge : periods.vector)
      lattice.insert(lattice.end(), {edge.x, edge.y, edge.z});
    // A run that carries on from another must not take that step again.
    if (call.dynamics && call.setup && same_step && last_.is_valid &&
        are_close(values, last_.values) && are_close(positions, last_.positions) &&
        are_close(lattice, last_.lattice)) {
      outcome_ = last_.outcome;
      virial_ = last_.virial;
      return;
    }
    for (std::size_t k = 0; k < ports_.size(); ++k) {
      ports_[k]->value = values[variable_of_port_[k]];
      ports_[k]->slope = 0;
    }
    outcome_.assign(1 + values.size(), 0);
    const bool is_step = call.dynamics && (call.setup || !same_step);
    const double energy = is_step ? session_->take_step(positions, outcome_)
                                  : session_->try_positions(positions, call.setup, outcome_);
    outcome_.front() = energy;
    virial_ = session_->virial();
    for (std::size_t k = 0; k < ports_.size(); ++k)
      outcome_[1 + variable_of_port_[k]] += ports_[k]->slope;
    if (!is_step) return;
    last_.step = step;
    last_.is_valid = true;
    last_.values = values;
    last_.positions = positions;
    last_.lattice = std::move(lattice);
    last_.outcome = outcome_;
    last_.virial = virial_;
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
  std::map<std::string, std::shared_ptr<ColvarHandle>> handles_; // By definition.
  std::vector<std::size_t> variable_of_port_;
  std::vector<double> outcome_; // The energy, the slopes, and the forces on Colvars' own atoms.
  std::array<int, 2> shape_{};

  // On the first rank.
  std::unique_ptr<ColvarsSession> session_;
  std::vector<std::shared_ptr<ComponentPort>> ports_;
  StockVirial virial_;
  struct {
    LAMMPS_NS::bigint step = -1;
    bool is_valid = false;
    std::vector<double> values, positions, outcome;
    StockVirial virial;
    std::vector<double> lattice;
  } last_;
};

} // namespace

std::unique_ptr<BiasDriver> make_colvars_driver(LAMMPS *lmp, const std::string &who, WarnOnce &warn,
                                                Arguments &arguments, bool prefer_device)
{
  return std::make_unique<ColvarsDriver>(lmp, who, warn, ColvarsSettings::parse(lmp, arguments),
                                         prefer_device);
}

} // namespace gpucoord
