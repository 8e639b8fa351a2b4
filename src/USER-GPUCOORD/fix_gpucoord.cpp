#include "fix_gpucoord.h"

#include "lammps/atom_access.h"
#include "lammps/bias_force.h"
#include "lammps/errors.h"
#include "lammps/fix_order.h"
#include "lammps/internals.h"
#include "lammps/restart_style.h"
#include "lammps/run_command.h"
#include "lammps/sampling_checks.h"
#include "lammps/style_name.h"

#include "comm.h"
#include "domain.h"
#include "force.h"
#include "modify.h"
#include "neighbor.h"
#include "update.h"

#include <algorithm>

using namespace LAMMPS_NS;
using namespace FixConst;
using gpucoord::Failure;
using gpucoord::or_lammps_error;

namespace {

constexpr int force_hooks = POST_FORCE | POST_FORCE_RESPA | MIN_POST_FORCE;

bool has_virial(int vflag) { return (vflag & (VIRIAL_PAIR | VIRIAL_FDOTR)) != 0; }

} // namespace

FixGpucoord::FixGpucoord(LAMMPS *lmp, int narg, char **arg)
    : Fix(lmp, narg, arg), who_(std::string("Fix gpucoord ") + id),
      warn_(std::make_unique<gpucoord::WarnOnce>(lmp, who_))
{
  // A suffix reaches `style` only after the constructor.
  const bool by_suffix =
      lmp->suffix_enable != 0 && lmp->suffix != nullptr && style == gpucoord::without_kk(style);
  const bool prefer_device =
      gpucoord::asks_for_device(lmp, by_suffix ? std::string(style) + "/" + lmp->suffix : style);
  // These two stand in for LAMMPS's own fixes, and follow their conventions.
  const std::string kind = narg > 3 ? arg[3] : "";
  const bool runs_a_file = kind == "plumed" || kind == "colvars";
  or_lammps_error(lmp, who_, [&] {
    if (igroup != 0 && !runs_a_file) throw Failure("the group must be all");
    if (igroup != 0) (*warn_)("its group is not 'all'. Group will be ignored.");
    if (kind == "plumed") gpucoord::refuse_earlier_path_integral(lmp);
    bias_ = std::make_unique<gpucoord::BiasForce>(
        lmp, this, who_, *warn_, gpucoord::style_arguments(narg, arg), prefer_device);
  });
  scales_forces_ = kind == "plumed" && bias_->driver().sees_earlier_biases();

  scalar_flag = vector_flag = global_freq = 1;
  size_vector = bias_->output_size();
  extscalar = runs_a_file ? 1 : 0;
  extvector = extarray = 0;
  shape_array();
  energy_global_flag = virial_global_flag = thermo_energy = thermo_virial = 1;
  restart_global = respa_level_support = dynamic_group_allow = 1;
  nevery = MAXSMALLINT;
  std::fill_n(virial, gpucoord::virial_size, 0.0);

  // Data is synchronised by hand, and only what is needed.
  kokkosable = lmp->kokkos != nullptr ? 1 : 0;
  datamask_read = datamask_modify = 0;

  gpucoord::wrap_run_command(lmp);
  gpucoord::note_redefinition(lmp);
}

FixGpucoord::~FixGpucoord() { gpucoord::note_redefinition(lmp); }

void FixGpucoord::post_constructor()
{
  const char *foreign = bias_->driver().foreign_style();
  has_foreign_record_ = foreign != nullptr && gpucoord::RestartStyle::adopt(lmp, *this, foreign);
  gpucoord::RestartStyle::adopt(lmp, *this, "gpucoord");
  order_ = std::make_unique<gpucoord::FixOrder>(lmp, this, scales_forces_);
}

int FixGpucoord::modify_param(int narg, char **arg)
{
  const int taken =
      or_lammps_error(lmp, who_, [&] { return bias_->driver().modify({arg, arg + narg}); });
  shape_array();
  return taken;
}

void FixGpucoord::shape_array()
{
  const auto shape = bias_->driver().array_shape();
  if (!shape) return;
  array_flag = size_array_rows_variable = 1;
  size_array_rows = (*shape)[0];
  size_array_cols = (*shape)[1];
}

int FixGpucoord::setmask()
{
  const int mask = force_hooks | PRE_NEIGHBOR | POST_NEIGHBOR | POST_RUN;
  const int index = modify->find_fix(id);
  // This hook keeps KOKKOS from starting the next step early, which a stop would leave half done.
  modify->fmask[index] = bias_->driver().can_stop() ? mask | END_OF_STEP : mask;
  // This is the last call of the fix's definition, and no one has noted a fix's index for the next
  // run yet. LAMMPS stores the result at the old index, whichever fix is there by then.
  order_->arrange(who_);
  return modify->fmask[index];
}

int FixGpucoord::level_among(int outermost) const
{
  return respa_level >= 0 ? std::min(respa_level, outermost) : outermost;
}

void FixGpucoord::init()
{
  // A fix_modify since the definition may have changed whose energy counts.
  if (order_->arrange(who_)) {
    modify->init();
    return;
  }
  const int levels =
      or_lammps_error(lmp, who_, [&] { return gpucoord::internals::respa_levels(lmp); });
  const int outermost = levels - 1;
  level_ = level_among(outermost);
  in_trial_ = false;
  // Only where it is needed, since this hook keeps KOKKOS from fusing kernels.
  const int own_index = modify->find_fix(id);
  int &hooks = modify->fmask[own_index];
  hooks = neighbor->includegroup != 0 ? hooks | PRE_FORCE : hooks & ~PRE_FORCE;

  // Of the fixes that act on forces, only ours of the same level can share a round.
  const auto is_peer = [&](int k) {
    const auto *other = dynamic_cast<const FixGpucoord *>(modify->fix[k]);
    return other != nullptr && other->level_among(outermost) == level_;
  };
  int earlier = own_index - 1;
  while (earlier >= 0 && !is_peer(earlier)) --earlier;
  int next = own_index + 1;
  while (next < modify->nfix && (modify->fmask[next] & force_hooks) == 0) ++next;
  bias_->level = level_;
  bias_->starts_call = earlier < 0;
  const bool has_peer_next = next < modify->nfix && is_peer(next);
  bias_->next_in_round =
      has_peer_next ? dynamic_cast<FixGpucoord &>(*modify->fix[next]).bias_.get() : nullptr;

  // With no other fix in between, the forces may as well be added a little sooner. Dynamic groups
  // choose their members ahead of all fixes' forces, wherever they stand.
  bool is_next = levels == 0 && modify->get_fix_by_style("^GROUP$").empty();
  for (int k = 0; k < modify->nfix && is_next; ++k)
    is_next = k == own_index ||
              (modify->fmask[k] & (k < own_index ? force_hooks | PRE_REVERSE : PRE_REVERSE)) == 0;
  hooks = is_next ? hooks | PRE_REVERSE : hooks & ~PRE_REVERSE;
  // In a tilted box, a long-range solver turns the positions into fractions for a while.
  bool moves_last = is_next && (domain->triclinic == 0 || force->kspace == nullptr) &&
                    (comm->nprocs > 1 || gpucoord::AtomAccess::atoms_are_on_cuda(lmp));
  for (int k = 0; k < modify->nfix && moves_last; ++k)
    moves_last = (modify->fmask[k] & (k > own_index ? PRE_FORCE | POST_INTEGRATE : PRE_FORCE)) == 0;
  hooks = moves_last ? hooks | POST_INTEGRATE : hooks & ~POST_INTEGRATE;
  or_lammps_error(lmp, who_, [&] {
    gpucoord::check_run_style(lmp);
    bias_->init(level_ != outermost);
  });
  shape_array();
  if (bias_->driver().reads_final_forces()) {
    hooks |= END_OF_STEP;
    nevery = 1;
  }
  gpucoord::note_init(lmp);
}

void FixGpucoord::setup(int vflag)
{
  or_lammps_error(lmp, who_, [&] {
    if (bias_->driver().may_exert_force())
      gpucoord::check_monte_carlo(lmp, this, bias_->variables(), *warn_);
  });
  in_trial_ = false;
  gpucoord::internals::load_respa_forces(lmp, level_);
  apply(vflag, true, true);
  gpucoord::internals::store_respa_forces(lmp, level_);
}

void FixGpucoord::min_setup(int vflag) { apply(vflag, false, true); }

void FixGpucoord::post_integrate() { bias_->scheduler().mark_positions(); }

// Monte Carlo fixes call the first of these before their trials, and only a real step calls the
// second.
void FixGpucoord::pre_neighbor()
{
  in_trial_ = true;
  bias_->scheduler().interrupt();
  bias_->scheduler().settle();
}

void FixGpucoord::post_neighbor()
{
  in_trial_ = false;
  bias_->scheduler().upload_atoms();
}

void FixGpucoord::setup_pre_force(int vflag) { pre_force(vflag); }

// Under neigh_modify include, LAMMPS clears only that group's forces, and ours would pile up.
void FixGpucoord::pre_force(int /*vflag*/)
{
  gpucoord::AtomAccess::clear_forces_outside_first_group(lmp);
}

// A GPU is still busy with the force field here, so our launches cost the step no time.
void FixGpucoord::pre_reverse(int /*eflag*/, int vflag)
{
  if (in_trial_) return;
  or_lammps_error(lmp, who_, [&] {
    gpucoord::require_init(lmp);
    bias_->scheduler().start_early(*bias_, has_virial(vflag));
  });
}

void FixGpucoord::post_force(int vflag) { apply(vflag, !in_trial_); }

void FixGpucoord::post_force_respa(int vflag, int level, int /*loop*/)
{
  if (level == level_) post_force(vflag);
}

void FixGpucoord::min_post_force(int vflag) { apply(vflag, false); }

void FixGpucoord::end_of_step()
{
  or_lammps_error(lmp, who_, [&] { bias_->driver().end_step(); });
}

void FixGpucoord::post_run()
{
  or_lammps_error(lmp, who_, [&] {
    bias_->scheduler().end_run();
    bias_->driver().end_run();
    if (bias_->printer() != nullptr) bias_->printer()->end_run();
    gpucoord::require_init(lmp);
  });
}

void FixGpucoord::apply(int vflag, bool dynamics, bool setup)
{
  const bool with_virial = has_virial(vflag) && thermo_virial != 0;
  or_lammps_error(lmp, who_, [&] {
    gpucoord::require_init(lmp);
    bias_->scheduler().apply(*bias_, {dynamics, with_virial, setup});
  });
  if (setup) shape_array();
  // A rerun and a minimiser's set-up write their output without asking KOKKOS for the forces.
  if (setup) gpucoord::AtomAccess::bring_forces_to_host(lmp);
}

double FixGpucoord::compute_scalar() { return bias_->energy(); }

double FixGpucoord::compute_vector(int index)
{
  return or_lammps_error(lmp, who_, [&] { return bias_->output(index); });
}

double FixGpucoord::compute_array(int row, int column)
{
  return or_lammps_error(lmp, who_, [&] {
    bias_->scheduler().settle();
    return bias_->driver().array_entry(row, column);
  });
}

void FixGpucoord::write_restart(FILE *file)
{
  bias_->scheduler().settle();
  gpucoord::BiasDriver &driver = bias_->driver();
  const char *foreign = driver.foreign_style();
  const std::string record = or_lammps_error(lmp, who_, [&] {
    if (bias_->printer() != nullptr) bias_->printer()->flush();
    return foreign != nullptr ? driver.save_foreign() : driver.save().write();
  });
  if (comm->me != 0) return;
  if (foreign != nullptr && !gpucoord::RestartStyle::respell(lmp, *this, foreign, file))
    error->one(FLERR,
               who_ + ": can't write its record to the restart file: " + utils::getsyserror());
  const auto bytes = static_cast<int>(record.size());
  // LAMMPS checks the stream for errors when it closes the file.
  fwrite(&bytes, sizeof bytes, 1, file);
  fwrite(record.data(), bytes, 1, file);
}

void FixGpucoord::restart(char *record)
{
  or_lammps_error(lmp, who_, [&] {
    if (bias_->printer() != nullptr) bias_->printer()->resume();
    if (has_foreign_record_)
      bias_->driver().restore_foreign(record);
    else
      bias_->driver().restore(gpucoord::RestartRecord::read(record));
  });
}
