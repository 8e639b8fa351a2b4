#include "colvars/run/proxy.h"

#include "colvars/run/hills.h"
#include "colvars/run/images.h"
#include "core/failure.h"
#include "core/switching.h"

#include "domain.h"
#include "update.h"
#include "utils.h"

#include "colvarbias.h"

#include <filesystem>
#include <fstream>
#include <utility>

namespace gpucoord {

void ColvarsProxy::join([[maybe_unused]] MPI_Comm replicas)
{
  has_replicas_ = true;
#ifdef MPI_STUBS
  // There is only one partition.
#elif __has_include("colvarproxy_replicas.h")
  set_replicas_mpi_communicator(replicas);
#else
  set_replicas_communicator(replicas);
#endif
}

void ColvarsProxy::error(const std::string &message)
{
  throw Failure("Colvars says: " + LAMMPS_NS::utils::trim(message));
}

void ColvarsProxy::log(const std::string &message)
{
  if (!is_quiet_) colvarproxy_lammps::log(message);
}

void ColvarsProxy::quietly(const std::function<void()> &work)
{
  const AtScopeEnd restore{[this, was = std::exchange(is_quiet_, true)] { is_quiet_ = was; }};
  work();
}

void ColvarsProxy::on_spare_atoms(const Box &box, const std::function<void()> &work)
{
  std::vector<int> ids, types;
  decltype(atoms_refcount) users;
  decltype(atoms_masses) masses, charges;
  decltype(atoms_positions) positions, total_forces, applied_forces;
  cvm::step_number step = cvm::it_restart;
  std::optional<NearestImage> nearest;
  if (_lmp->domain->triclinic != 0) nearest.emplace(box, no_cutoff);
  const auto swap_all = [&] {
    atoms_ids.swap(ids);
    atoms_types.swap(types);
    atoms_refcount.swap(users);
    atoms_masses.swap(masses);
    atoms_charges.swap(charges);
    atoms_positions.swap(positions);
    atoms_total_forces.swap(total_forces);
    atoms_new_colvar_forces.swap(applied_forces);
    std::swap(cvm::it, step);
    nearest_.swap(nearest);
  };
  swap_all();
  const AtScopeEnd swap_back{swap_all};
  quietly(work);
}

cvm::rvector ColvarsProxy::position_distance(const cvm::atom_pos &from,
                                             const cvm::atom_pos &to) const
{
  if (nearest_) {
    const Vec3d apart = (*nearest_)(Vec3d{to.x - from.x, to.y - from.y, to.z - from.z});
    return {apart.x, apart.y, apart.z};
  }
  const cvm::rvector apart = colvarproxy_lammps::position_distance(from, to);
  ImageWatcher::tell(from, apart, apart - (to - from));
  return apart;
}

// The keyword input, the command load and defaultInputStateFile all come through here.
int ColvarsProxy::set_input_prefix(const std::string &prefix)
{
  const int code = colvarproxy_lammps::set_input_prefix(prefix);
  if (prefix.empty()) return code;
  state_prefix_ = input_prefix();
  averages_ = {}; // This state takes the place of a restart file's.
  return code;
}

std::string ColvarsProxy::columns()
{
  std::ostringstream line;
  colvars->write_traj_label(line);
  return line.str();
}

void ColvarsProxy::open_if_extended(const std::string &name, const std::string &description)
{
  if (const std::filesystem::path prefix = std::exchange(state_prefix_, ""); !prefix.empty()) {
    const auto is = [&](const std::filesystem::path &other) {
      return prefix.lexically_normal() == other.lexically_normal();
    };
    files_.resume_from_state_file(is(output_prefix()) || is(restart_output_prefix()));
  }
  const bool is_trajectory = description == "colvars trajectory";
  const std::int64_t step = cvm::it_restart;
  const std::optional<std::int64_t> last_step =
      files_.take_back({name, description, is_trajectory ? columns() : "", step});
  if (!last_step) return;
  auto stream = std::make_unique<std::ofstream>(name, std::ios::binary | std::ios::app);
  if (!*stream) throw Failure("can't extend " + name);
  stream->setf(std::ios::scientific, std::ios::floatfield);
  output_streams_[name] = stream.release();
  if (is_trajectory) extended_columns_ = columns();
  const bool lacks_row = is_trajectory && *last_step != step &&
                         step % static_cast<std::int64_t>(cvm::cv_traj_freq) == 0;
  if (!lacks_row) has_first_step_.insert(name);
}

std::ostream &ColvarsProxy::output_stream(const std::string &name, std::string description)
{
  // A job may be resumed from this state, so the files must not lag behind it.
  if (description == "state file") {
    write_pending_hills();
    flush_output_streams();
  }
  if (!output_stream_exists(name)) {
    open_if_extended(name, description);
    if (description == "colvar running average")
      averages_.continue_steps(colvarproxy_lammps::output_stream(name, description));
  }
  if (cvm::step_relative() != 0) has_first_step_.clear();
  if (has_first_step_.count(name) != 0 &&
      (description != "colvars trajectory" || columns() == extended_columns_)) {
    repeats_.str("");
    return repeats_;
  }
  return colvarproxy_lammps::output_stream(name, description);
}

// OPES too holds its rows back. It can only be asked for all its files, and walkers write together.
void ColvarsProxy::write_opes_files()
{
  for (colvarbias *bias : colvars->biases) {
    const bool has_written =
        cvm::step_relative() > 0 && bias->output_freq > 0 &&
        cvm::step_absolute() % static_cast<cvm::step_number>(bias->output_freq) == 0;
    if (bias->bias_type == "opes_metad" && !has_replicas_ && !has_written)
      bias->write_output_files();
  }
}

std::string ColvarsProxy::mark_files()
{
  write_pending_hills();
  if (_lmp->update->whichflag == 1) write_opes_files(); // The end of a run does so by itself.
  flush_output_streams();
  std::vector<std::string> names;
  names.reserve(output_streams_.size());
  for (const auto &[name, stream] : output_streams_) names.push_back(name);
  return files_.marks(names, averages_.save());
}

std::string_view ColvarsProxy::resume_files(std::string_view state)
{
  std::string notes;
  state = files_.resume_from_record(state, notes);
  averages_.restore(notes);
  return state;
}

double ColvarsProxy::step()
{
  const bool is_first = first_timestep;
  const double energy = compute();
  averages_.fill_windows();
  if (is_first && files_.is_resumed()) write_opes_files(); // While its rows still count as repeats.
  return energy;
}

} // namespace gpucoord
