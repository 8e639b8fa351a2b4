#include "colvars/run/session.h"

#include "colvars/run/hills.h"
#include "colvars/run/trial.h"
#include "core/failure.h"

#include "citeme.h"
#include "force.h"
#include "output.h"
#include "update.h"
#include "utils.h"

#include "colvarbias.h"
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

ColvarsSession::ColvarsSession(LAMMPS_NS::LAMMPS *lmp, std::string who, Warn warn,
                               ColvarsSettings &settings, MPI_Comm replicas)
    : lmp_(lmp), who_(std::move(who)), warn_(std::move(warn)), settings_(settings)
{
  if (cvm::proxy != nullptr) throw Failure("only one fix can run Colvars at a time");
  proxy_ = std::make_unique<ColvarsProxy>(lmp, warn_);
  proxy_->init();
  if (replicas != MPI_COMM_NULL) proxy_->join(replicas);
  if (settings.file != "none") proxy_->add_config("configfile", settings.file);
}

void ColvarsSession::configure(const GatherSample &gather)
{
  proxy_->set_target_temperature(settings_.thermostat.temperature(lmp_));
  if (std::exchange(is_spoilt_, true))
    throw Failure("its configuration had an error: define the fix anew");
  if (std::exchange(seed_, settings_.seed) != settings_.seed) proxy_->set_random_seed(seed_);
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
  const MadeComponents made = read_components(settings_, *proxy_, gather);
  proxy_->quietly(mend_gridless_metadynamics);
  ports_.insert(ports_.end(), made.ports.begin(), made.ports.end());
  for (const std::string &line : made.log)
    LAMMPS_NS::utils::logmesg(lmp_, who_ + ": " + line + "\n");
  for (const std::string &line : made.warnings) warn_(line);
  is_spoilt_ = false;
}

void ColvarsSession::run_script(std::vector<std::string> words, const GatherSample &gather)
{
  // These only queue their text, which may need a thermostat or a timestep that comes later.
  if (words.front() != "config" && words.front() != "configfile") configure(gather);
  words.insert(words.begin(), "fix_modify");
  std::vector<unsigned char *> arguments(words.size());
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string &word) { return reinterpret_cast<unsigned char *>(word.data()); });
  proxy_->script->set_cmdline_main_cmd("fix_modify ID");
  const int code = proxy_->script->run(static_cast<int>(words.size()), arguments.data());
  const std::string result = proxy_->get_error_msgs() + proxy_->script->str_result();
  if (code != COLVARSCRIPT_OK) proxy_->error(result);
  if (!result.empty()) LAMMPS_NS::utils::logmesg(lmp_, result + "\n");
}

std::array<int, 2> ColvarsSession::array_shape() const
{
  const std::vector<colvar *> &variables = *proxy_->colvars->variables();
  std::size_t columns = 0;
  for (const colvar *variable : variables) columns = std::max(columns, variable->value().size());
  // Until a variable has been read, fix colvars allows for a quaternion.
  return {static_cast<int>(variables.size()), variables.empty() ? 4 : static_cast<int>(columns)};
}

double ColvarsSession::array_entry(int row, int column) const
{
  const std::vector<colvar *> &variables = *proxy_->colvars->variables();
  if (row < 0 || row >= static_cast<int>(variables.size()))
    throw Failure(fmt::format("its array has a row for each of {} colvars, but row {} is asked for",
                              variables.size(), row + 1));
  const colvarvalue &value = variables[row]->value();
  if (column < 0 || column >= static_cast<int>(value.size()))
    throw Failure(fmt::format("colvar '{}' has size {}, but column {} is asked for",
                              variables[row]->name, value.size(), column + 1));
  return value[column];
}

const std::vector<std::shared_ptr<ComponentPort>> &ColvarsSession::ports()
{
  const auto has_lost_component = [](const auto &port) { return port.use_count() == 1; };
  ports_.erase(std::remove_if(ports_.begin(), ports_.end(), has_lost_component), ports_.end());
  return ports_;
}

bool ColvarsSession::exerts_force() const
{
  const std::vector<colvar *> &variables = *proxy_->colvars->variables();
  return std::any_of(variables.begin(), variables.end(), is_pushed);
}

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

ColvarsSession::Outcome ColvarsSession::evaluate(Call call, const std::vector<double> &values,
                                                 const Table &positions)
{
  for (const auto &port : ports_) {
    port->value = values[port->variable];
    port->slope = 0;
  }
  copy_rows(positions, *proxy_->modify_atom_positions());
  std::vector<cvm::rvector> &forces = *proxy_->modify_atom_applied_forces();
  for (cvm::rvector &force : forces) force.reset();

  std::vector<double> numbers(1 + values.size());
  if (call == Call::step) has_stepped_ = true;
  const StockVirial virial = with_virial([&] {
    numbers[0] = call == Call::step ? proxy_->step()
                                    : apply_frozen_biases(has_stepped_, call == Call::first_trial);
  });
  for (const auto &port : ports_) numbers[1 + port->variable] += port->slope;
  for (const cvm::rvector &force : forces)
    numbers.insert(numbers.end(), {force.x, force.y, force.z});
  return {std::move(numbers), virial};
}

void ColvarsSession::end_run()
{
  settings_.thermostat.end_run(lmp_);
  proxy_->post_run();
  if (lmp_->citeme != nullptr) lmp_->citeme->add(proxy_->colvars->feature_report(1));
}

// The record is its own length as an int, Colvars' binary state, and the marks of its files.
std::string ColvarsSession::save()
{
  if (!unread_record_.empty()) return unread_record_;
  std::string record(sizeof(int), '\0');
  // Before the first run, the variables have no values that a later job could be checked against.
  if (has_run_) {
    cvm::memory_stream state;
    if (!proxy_->colvars->write_state(state))
      throw Failure("Colvars' state can't be put in a restart file");
    record.append(reinterpret_cast<const char *>(state.output_buffer()), state.length());
    record += proxy_->mark_files();
  }
  if (record.size() > INT_MAX) throw Failure("Colvars' state is too large for a restart file");
  const auto length = static_cast<int>(record.size());
  std::memcpy(record.data(), &length, sizeof length);
  return record;
}

void ColvarsSession::restore(const char *record)
{
  int length = 0;
  std::memcpy(&length, record, sizeof length);
  if (length < static_cast<int>(sizeof length)) throw Failure("its restart record is damaged");
  unread_record_.assign(record, length);
  const std::string_view bytes =
      proxy_->resume_files(std::string_view(unread_record_).substr(sizeof length));
  std::vector<unsigned char> state(bytes.begin(), bytes.end());
  proxy_->colvars->set_input_state_buffer(state);
}

} // namespace gpucoord
