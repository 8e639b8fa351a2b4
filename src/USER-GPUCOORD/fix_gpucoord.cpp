#include "fix_gpucoord.h"

#include "lammps/atom_access.h"
#include "lammps/bias_force.h"
#include "lammps/fix_order.h"
#include "lammps/internals.h"
#include "lammps/run_command.h"
#include "lammps/sampling_checks.h"
#include "lammps/style_name.h"

#include "atom.h"
#include "domain.h"
#include "force.h"
#include "modify.h"
#include "neighbor.h"

using namespace LAMMPS_NS;
using namespace FixConst;
using namespace gpucoord;

namespace {

constexpr int force_hooks = POST_FORCE | POST_FORCE_RESPA | MIN_POST_FORCE;

bool has_virial(int vflag) { return (vflag & (VIRIAL_PAIR | VIRIAL_FDOTR)) != 0; }

// LAMMPS hands a fix its restart record only if the style is spelt the same, and records must pass
// between plain and /kk runs. So this respells the record's, before LAMMPS compares them.
struct RestartStyle : Modify {
  // True if the fix has a record of that style.
  static bool adopt(LAMMPS *lmp, const Fix &fix, const std::string &style)
  {
    bool found = false;
    char **ids = lmp->modify->*&RestartStyle::id_restart_global;
    char **styles = lmp->modify->*&RestartStyle::style_restart_global;
    for (int k = 0; k < lmp->modify->nfix_restart_global; ++k) {
      if (std::string(ids[k]) != fix.id || without_kk(styles[k]) != style) continue;
      delete[] styles[k];
      styles[k] = utils::strdup(utils::strip_style_suffix(fix.style, lmp));
      found = true;
    }
    return found;
  }

  // Writes a shorter style over the fix's own, which is the last thing that LAMMPS has written.
  static bool respell(LAMMPS *lmp, const Fix &fix, std::string style, FILE *file)
  {
    style.resize(utils::strip_style_suffix(fix.style, lmp).size() + 1, '\0');
    return fseek(file, -static_cast<long>(style.size()), SEEK_CUR) == 0 &&
           fwrite(style.data(), style.size(), 1, file) == 1;
  }
};

} // namespace

template <class Work> auto FixGpucoord::reporting_errors(const Work &work) -> decltype(work())
{
  return or_lammps_error(lmp, who_, work);
}

FixGpucoord::FixGpucoord(LAMMPS *lmp, int narg, char **arg)
    : Fix(lmp, narg, arg), who_(std::string("Fix gpucoord ") + id),
      warn_(std::make_unique<WarnOnce>(lmp, who_))
{
  // A suffix reaches `style` only after the constructor.
  const bool by_suffix =
      lmp->suffix_enable != 0 && lmp->suffix != nullptr && style == without_kk(style);
  const bool prefer_device =
      asks_for_device(lmp, by_suffix ? std::string(style) + "/" + lmp->suffix : style);
  // These two stand in for LAMMPS's own fixes, and follow their conventions.
  const std::string kind = narg > 3 ? arg[3] : "";
  const bool runs_a_file = kind == "plumed" || kind == "colvars";
  reporting_errors([&] {
    if (igroup != 0 && !runs_a_file) throw Failure("the group must be all");
    if (igroup != 0) (*warn_)("its group is not 'all'. Group will be ignored.");
    if (kind == "plumed") refuse_earlier_path_integral(lmp);
    bias_ = std::make_unique<BiasForce>(lmp, this, who_, *warn_, style_arguments(narg, arg),
                                        prefer_device);
  });

  scalar_flag = vector_flag = global_freq = 1;
  size_vector = bias_->output_size();
  extscalar = runs_a_file ? 1 : 0;
  extvector = extarray = 0;
  shape_array();
  energy_global_flag = virial_global_flag = thermo_energy = thermo_virial = 1;
  restart_global = respa_level_support = dynamic_group_allow = 1;
  nevery = MAXSMALLINT;
  std::fill_n(virial, virial_size, 0.0);

  if (!AtomAccess::is_synced_by_lammps(lmp)) {
    // Data is synchronised by hand, and only what is needed.
    kokkosable = lmp->kokkos != nullptr ? 1 : 0;
    datamask_read = datamask_modify = 0;
  }

  wrap_run_command(lmp);
  note_redefinition(lmp);
}

FixGpucoord::~FixGpucoord() { note_redefinition(lmp); }

void FixGpucoord::post_constructor()
{
  const char *foreign = bias_->driver().foreign_style();
  has_foreign_record_ = foreign != nullptr && RestartStyle::adopt(lmp, *this, foreign);
  RestartStyle::adopt(lmp, *this, "gpucoord");
  // Only a bias on PLUMED's ENERGY sees the earlier ones without being a restraint.
  const bool scales_forces =
      !bias_->driver().is_restraint() && bias_->driver().sees_earlier_biases();
  order_ = std::make_unique<FixOrder>(lmp, this, scales_forces);
}

int FixGpucoord::modify_param(int narg, char **arg)
{
  const int taken = reporting_errors([&] { return bias_->driver().modify({arg, arg + narg}); });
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

void FixGpucoord::init()
{
  // A fix_modify since the definition may have changed whose energy counts.
  if (order_->arrange(who_)) return modify->init();
  reporting_errors([&] {
    const int levels = internals::respa_levels(lmp);
    find_turn(levels);
    choose_hooks(levels > 0);
    check_run_style(lmp);
    bias_->init(bias_->turn.level != levels - 1);
  });
  shape_array();
  if (bias_->driver().reads_final_forces()) {
    modify->fmask[modify->find_fix(id)] |= END_OF_STEP;
    nevery = 1;
  }
  note_init(lmp);
}

void FixGpucoord::find_turn(int levels)
{
  const auto level_of = [&](const Fix &fix) {
    return fix.respa_level >= 0 ? std::min(fix.respa_level, levels - 1) : levels - 1;
  };
  // Of the fixes that act on forces, only ours of the same level can share a round.
  const auto peer = [&](int k) {
    const auto *other = dynamic_cast<const FixGpucoord *>(modify->fix[k]);
    return other != nullptr && level_of(*other) == level_of(*this) ? other->bias_.get() : nullptr;
  };
  const int own = modify->find_fix(id);
  int earlier = own - 1;
  while (earlier >= 0 && peer(earlier) == nullptr) --earlier;
  int next = own + 1;
  while (next < modify->nfix && (modify->fmask[next] & force_hooks) == 0) ++next;
  bias_->turn = {level_of(*this), earlier < 0, next < modify->nfix ? peer(next) : nullptr};
}

// Each of these is taken only where it helps, since a hook can keep KOKKOS from fusing kernels.
void FixGpucoord::choose_hooks(bool under_respa)
{
  const int own = modify->find_fix(id);
  int before = 0, after = 0; // The hooks of the other fixes.
  for (int k = 0; k < modify->nfix; ++k)
    if (k != own) (k < own ? before : after) |= modify->fmask[k];

  const bool clears_forces = neighbor->includegroup != 0;
  // With no other fix in between, the forces may as well be added a little sooner. Dynamic groups
  // choose their members ahead of all fixes' forces, wherever they stand.
  const bool starts_early = !under_respa && !AtomAccess::is_synced_by_lammps(lmp) &&
                            modify->get_fix_by_style("^GROUP$").empty() &&
                            (before & force_hooks) == 0 && ((before | after) & PRE_REVERSE) == 0;
  // In a tilted box, a long-range solver turns the positions into fractions for a while.
  const bool atoms_stay = starts_early && (domain->triclinic == 0 || force->kspace == nullptr) &&
                          !clears_forces && (after & PRE_FORCE) == 0;
  // Halos can then travel, or a second stream work, beside the force field.
  const bool marks =
      atoms_stay && comm->nprocs > 1 && (before & PRE_FORCE) == 0 && (after & POST_INTEGRATE) == 0;
  starts_ahead_of_pair_style_ = atoms_stay && comm->nprocs == 1 && kokkos_device(lmp).is_cuda;
  int &hooks = modify->fmask[own];
  hooks &= ~(PRE_FORCE | PRE_REVERSE | POST_INTEGRATE);
  hooks |= (clears_forces || starts_ahead_of_pair_style_ ? PRE_FORCE : 0) |
           (starts_early ? PRE_REVERSE : 0) | (marks ? POST_INTEGRATE : 0);
}

void FixGpucoord::setup(int vflag)
{
  if (bias_->driver().may_exert_force())
    reporting_errors([&] { check_monte_carlo(lmp, this, bias_->variables(), *warn_); });
  internals::load_respa_forces(lmp, bias_->turn.level);
  apply(vflag, true, true);
  internals::store_respa_forces(lmp, bias_->turn.level);
}

void FixGpucoord::min_setup(int vflag) { apply(vflag, false, true); }
void FixGpucoord::post_integrate() { bias_->scheduler().post_integrate(); }
void FixGpucoord::pre_neighbor() { bias_->scheduler().pre_neighbor(); }
void FixGpucoord::post_neighbor() { bias_->scheduler().post_neighbor(); }
void FixGpucoord::setup_pre_force(int /*vflag*/) { clear_excluded_forces(); }

void FixGpucoord::pre_force(int vflag)
{
  clear_excluded_forces();
  if (starts_ahead_of_pair_style_)
    reporting_errors([&] { bias_->scheduler().pre_force(*bias_, has_virial(vflag)); });
}

// Under neigh_modify include, LAMMPS clears only that group's forces, and ours would pile up.
void FixGpucoord::clear_excluded_forces()
{
  if (neighbor->includegroup == 0) return;
  AtomAccess(lmp, false).change_forces([&](const AtomArray & /*forces*/) {
    for (int i = atom->nfirst; i < atom->nlocal; ++i) std::fill_n(atom->f[i], 3, 0.0);
  });
}

void FixGpucoord::pre_reverse(int /*eflag*/, int vflag)
{
  reporting_errors([&] { bias_->scheduler().pre_reverse(*bias_, has_virial(vflag)); });
}

void FixGpucoord::post_force(int vflag) { apply(vflag, true, false); }
void FixGpucoord::min_post_force(int vflag) { apply(vflag, false, false); }

void FixGpucoord::post_force_respa(int vflag, int level, int /*loop*/)
{
  if (level == bias_->turn.level) post_force(vflag);
}

void FixGpucoord::end_of_step()
{
  reporting_errors([&] { bias_->driver().end_step(); });
}

void FixGpucoord::post_run()
{
  reporting_errors([&] {
    bias_->scheduler().post_run();
    bias_->driver().end_run();
    if (bias_->printer() != nullptr) bias_->printer()->end_run();
    require_init(lmp);
  });
}

void FixGpucoord::apply(int vflag, bool dynamics, bool setup)
{
  const ForceCall call{dynamics, has_virial(vflag) && bias_->wants_virial(), setup};
  reporting_errors([&] { bias_->scheduler().take_turn(*bias_, call); });
  if (!setup) return;
  shape_array();
  // A rerun and a minimiser's set-up write their output without asking KOKKOS for the forces.
  AtomAccess::bring_forces_to_host(lmp);
}

double FixGpucoord::compute_scalar() { return bias_->energy(); }

double FixGpucoord::compute_vector(int index)
{
  return reporting_errors([&] { return bias_->output(index); });
}

double FixGpucoord::compute_array(int row, int column)
{
  return reporting_errors([&] {
    bias_->scheduler().finish_turns();
    return bias_->driver().array_entry(row, column);
  });
}

void FixGpucoord::write_restart(FILE *file)
{
  bias_->scheduler().finish_turns();
  BiasDriver &driver = bias_->driver();
  const char *foreign = driver.foreign_style();
  const std::string record = reporting_errors([&] {
    if (bias_->printer() != nullptr) bias_->printer()->flush();
    return foreign != nullptr ? driver.save_foreign() : driver.save().write();
  });
  if (comm->me != 0) return;
  if (foreign != nullptr && !RestartStyle::respell(lmp, *this, foreign, file))
    error->one(FLERR,
               who_ + ": can't write its record to the restart file: " + utils::getsyserror());
  const auto bytes = static_cast<int>(record.size());
  // LAMMPS checks the stream for errors when it closes the file.
  fwrite(&bytes, sizeof bytes, 1, file);
  fwrite(record.data(), bytes, 1, file);
}

void FixGpucoord::restart(char *record)
{
  reporting_errors([&] {
    if (bias_->printer() != nullptr) bias_->printer()->resume();
    if (has_foreign_record_)
      bias_->driver().restore_foreign(record);
    else
      bias_->driver().restore(RestartRecord::read(record));
  });
}
