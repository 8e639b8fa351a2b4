#include "lammps/colvars/session.h"

#include "core/failure.h"
#include "lammps/colvars/trial.h"

#include "citeme.h"
#include "force.h"
#include "output.h"
#include "update.h"
#include "utils.h"

#include "colvarbias.h"
#include "colvarproxy_lammps.h"
#include "colvars_memstream.h"
#include "colvarscript.h"

#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

namespace gpucoord {
namespace {

void copy_rows(const ColvarsSession::Table &table, std::vector<cvm::rvector> &rows)
{
  for (std::size_t k = 0; k < rows.size(); ++k)
    rows[k].set(table[3 * k], table[3 * k + 1], table[3 * k + 2]);
}

} // namespace

class ColvarsSession::Proxy final : public colvarproxy_lammps {
public:
  using colvarproxy_lammps::colvarproxy_lammps;

  void error(const std::string &message) override
  {
    throw Failure("Colvars says: " + LAMMPS_NS::utils::trim(message));
  }

  void join(MPI_Comm replicas)
  {
#if __has_include("colvarproxy_replicas.h")
    set_replicas_mpi_communicator(replicas);
#else
    set_replicas_communicator(replicas);
#endif
  }

  template <class Work> double evaluate(const Table &positions, Table &forces, const Work &work)
  {
    copy_rows(positions, atoms_positions);
    for (cvm::rvector &force : atoms_new_colvar_forces) force.reset();
    const double energy = work();
    for (const cvm::rvector &force : atoms_new_colvar_forces)
      forces.insert(forces.end(), {force.x, force.y, force.z});
    return energy;
  }
};

ColvarsSession::ColvarsSession(LAMMPS_NS::LAMMPS *lmp, std::string who, ColvarsSettings &settings,
                               MPI_Comm replicas)
    : lmp_(lmp), who_(std::move(who)), settings_(settings)
{
  if (cvm::proxy != nullptr) throw Failure("only one fix can run Colvars at a time");
  proxy_ = std::make_unique<Proxy>(lmp);
  proxy_->init();
  if (replicas != MPI_COMM_NULL) proxy_->join(replicas);
  if (settings.file != "none") proxy_->add_config("configfile", settings.file);
}

ColvarsSession::~ColvarsSession() = default;

void ColvarsSession::parse(const std::function<void()> &work)
{
  with_our_components(settings_.rules, made_, work);
  for (const std::string &line : std::exchange(made_.log, {}))
    LAMMPS_NS::utils::logmesg(lmp_, who_ + ": " + line + "\n");
}

void ColvarsSession::configure()
{
  if (std::exchange(is_spoilt_, true))
    throw Failure("its configuration had an error: define the fix anew");
  if (std::exchange(seed_, settings_.seed) != settings_.seed) proxy_->set_random_seed(seed_);
  proxy_->set_target_temperature(settings_.temperature);
  proxy_->set_integration_timestep(lmp_->update->dt * lmp_->force->femtosecond);
  proxy_->set_output_prefix(settings_.output);
  // Only once, or each run would go back to that state.
  if (!settings_.input.empty()) proxy_->set_input_prefix(std::exchange(settings_.input, ""));
  const LAMMPS_NS::Output &output = *lmp_->output;
  const bool single = output.restart_every_single > 0 && output.restart1 != nullptr;
  if (single || (output.restart_every_double > 0 && output.restart2a != nullptr)) {
    proxy_->set_default_restart_frequency(single ? output.restart_every_single
                                                 : output.restart_every_double);
    proxy_->set_restart_output_prefix(single ? output.restart1 : output.restart2a);
  }
  parse([&] { proxy_->parse_module_config(); });
  is_spoilt_ = false;
}

void ColvarsSession::run_script(const std::vector<std::string> &words)
{
  configure();
  std::vector<std::string> line = words;
  line.insert(line.begin(), "fix_modify");
  std::vector<unsigned char *> arguments(line.size());
  std::transform(line.begin(), line.end(), arguments.begin(),
                 [](std::string &word) { return reinterpret_cast<unsigned char *>(word.data()); });
  int code = COLVARSCRIPT_OK;
  proxy_->script->set_cmdline_main_cmd("fix_modify ID");
  parse([&] { code = proxy_->script->run(static_cast<int>(line.size()), arguments.data()); });
  const std::string result = proxy_->get_error_msgs() + proxy_->script->str_result();
  if (code != COLVARSCRIPT_OK) proxy_->error(result);
  if (!result.empty()) LAMMPS_NS::utils::logmesg(lmp_, result + "\n");
}

std::vector<std::shared_ptr<ComponentPort>> ColvarsSession::ports() const
{
  std::vector<std::shared_ptr<ComponentPort>> alive;
  for (const auto &port : made_.ports)
    if (!port.expired()) alive.push_back(port.lock());
  return alive;
}

std::vector<double> ColvarsSession::atom_ids() const
{
  return {proxy_->get_atom_ids()->begin(), proxy_->get_atom_ids()->end()};
}

bool ColvarsSession::wants_total_forces() const { return proxy_->total_forces_enabled(); }

void ColvarsSession::set_up(const Table &masses_and_charges)
{
  std::vector<cvm::real> &masses = *proxy_->modify_atom_masses();
  std::vector<cvm::real> &charges = *proxy_->modify_atom_charges();
  for (std::size_t k = 0; k < masses.size(); ++k) {
    masses[k] = masses_and_charges[3 * k];
    charges[k] = masses_and_charges[3 * k + 1];
  }
  proxy_->setup();
  for (const colvarbias *bias : cvm::main()->biases)
    if (bias->bias_type == "opes_metad" && cvm::restart_out_freq == 0)
      throw Failure("Colvars' opes_metad divides by the restart frequency, which is 0: add "
                    "colvarsRestartFrequency to " +
                    settings_.file);
  unread_record_.clear();
  has_run_ = true;
}

void ColvarsSession::set_total_forces(const Table &forces)
{
  copy_rows(forces, *proxy_->modify_atom_total_forces());
}

double ColvarsSession::take_step(const Table &positions, Table &forces)
{
  has_stepped_ = true;
  return proxy_->evaluate(positions, forces, [&] { return proxy_->compute(); });
}

double ColvarsSession::try_positions(const Table &positions, bool first, Table &forces)
{
  return proxy_->evaluate(positions, forces,
                          [&] { return apply_frozen_biases(has_stepped_, first); });
}

void ColvarsSession::end_run()
{
  proxy_->post_run();
  if (lmp_->citeme != nullptr) lmp_->citeme->add(proxy_->colvars->feature_report(1));
}

// The record is its own length as an int, and then Colvars' binary state.
std::string ColvarsSession::save()
{
  if (!unread_record_.empty()) return unread_record_;
  cvm::memory_stream state;
  // Before the first run, the variables have no values that a later job could be checked against.
  if (has_run_ && (!proxy_->colvars->write_state(state) || state.length() > INT_MAX - sizeof(int)))
    throw Failure("Colvars' state can't be put in a restart file");
  const auto length = static_cast<int>(sizeof(int) + state.length());
  std::string record(reinterpret_cast<const char *>(&length), sizeof length);
  return state.length() == 0
             ? record
             : record.append(reinterpret_cast<const char *>(state.output_buffer()), state.length());
}

void ColvarsSession::restore(const char *record)
{
  int length = 0;
  std::memcpy(&length, record, sizeof length);
  if (length < static_cast<int>(sizeof length)) throw Failure("its restart record is damaged");
  unread_record_.assign(record, length);
  std::vector<unsigned char> state(record + sizeof length, record + length);
  proxy_->colvars->set_input_state_buffer(state);
}

} // namespace gpucoord
