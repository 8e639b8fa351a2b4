#include "compute_gpucoord.h"

#include "fix_gpucoord.h"
#include "lammps/run_command.h"
#include "lammps/step_scheduler.h"
#include "lammps/style_name.h"

#include "atom.h"
#include "input/styles.h"
#include "lammps/atom_access.h"
#include "lammps/bias_force.h"
#include "lammps/errors.h"
#include "memory.h"
#include "modify.h"
#include "update.h"

#include <algorithm>
#include <utility>

using namespace LAMMPS_NS;
using namespace gpucoord;

namespace {

void require_depth(int depth)
{
  constexpr int deepest = 1000;
  if (depth > deepest)
    throw Failure("combinations can be nested at most " + std::to_string(deepest) + " deep");
}

} // namespace

ComputeGpucoord::ComputeGpucoord(LAMMPS *lmp, int narg, char **arg)
    : Compute(lmp, narg, arg), who_("Compute " + without_kk(style) + " " + id),
      scheduler_(StepScheduler::of(lmp))
{
  scalar_flag = peratom_flag = dynamic_group_allow = 1;
  extscalar = 0;

  if (!AtomAccess::is_synced_by_lammps(lmp)) {
    // Data is synchronised by hand, and only what is needed.
    kokkosable = lmp->kokkos != nullptr ? 1 : 0;
    datamask_read = datamask_modify = 0;
  }

  if (const ColvarStyle *own = style_named(without_kk(style)))
    define(*own, narg, arg);
  else if (without_kk(style) == "gpucoord/label")
    or_lammps_error(lmp, who_, [&] { name_label(narg, arg); });
  else
    or_lammps_error(lmp, who_, [&] { combine(narg, arg); });
}

ComputeGpucoord::~ComputeGpucoord()
{
  note_redefinition(lmp);
  scheduler_->remove(handle_.get());
  for (const auto &handle : lent_) scheduler_->remove(handle.get());
  memory->destroy(array_atom);
}

void ComputeGpucoord::define(const ColvarStyle &own, int narg, char **arg)
{
  // Every rank reads a file of pairs for itself.
  MpiCommunicator ranks(world);
  Colvar colvar = collectively(lmp, who_, ranks, [&] {
    Colvar parsed = own.parse(arg[1], style_arguments(narg, arg),
                              [this](const std::string &source) { return graph_of(source); });
    ranks.agree();
    return parsed;
  });
  size_peratom_cols = colvar.is_plain() ? own.columns : weight_columns;
  handle_ = std::make_shared<ColvarHandle>(lmp, who_, std::move(colvar));
  handle_->is_compute = true;
  combination_ = {{handle_, 1}};
  or_lammps_error(lmp, who_, [&] { scheduler_->add(handle_); });
}

void ComputeGpucoord::combine(int narg, char **arg)
{
  size_peratom_cols = gradient_columns;
  if (igroup != 0) throw Failure("the group must be all");
  Arguments in = style_arguments(narg, arg);
  do {
    const double coefficient = in.number("a coefficient");
    const std::string part_id = in.compute_id("the variable after a coefficient");
    depth_ = std::max(depth_, find(lmp, part_id).depth_ + 1);
    require_depth(depth_);
    parts_.emplace_back(coefficient, part_id);
  } while (!in.done());
}

void ComputeGpucoord::name_label(int narg, char **arg)
{
  size_peratom_cols = weight_columns;
  if (igroup != 0) throw Failure("the group must be all");
  Arguments in = style_arguments(narg, arg);
  fix_id_ = in.word("the ID of a fix gpucoord");
  label_ = in.word("the label");
  if (!in.done()) throw Failure("unknown keyword '" + in.keyword() + "'");
}

// Not before a run, since only then does the fix decide what it takes over.
void ComputeGpucoord::look_up_label()
{
  const auto *fix = dynamic_cast<FixGpucoord *>(modify->get_fix_by_id(fix_id_));
  if (fix == nullptr) throw Failure("there is no fix gpucoord with the ID " + fix_id_);
  LabelledVariable variable = fix->bias().driver().labelled(label_);
  offset_ = variable.offset;
  if (variable.combination == combination_) return;
  for (const auto &handle : std::exchange(lent_, {})) scheduler_->remove(handle.get());
  combination_ = std::move(variable.combination);
  for (const Addend &addend : combination_) {
    scheduler_->add(addend.handle);
    lent_.push_back(addend.handle);
  }
}

Graph ComputeGpucoord::graph_of(const std::string &source_id)
{
  ComputeGpucoord &source = find(lmp, source_id);
  if (!source.handle_)
    throw Failure("compute " + source_id +
                  (source.label_.empty()
                       ? " is a combination, which has no value for each site"
                       : " stands for a label, whose values no other compute can take"));
  source.flatten(0);
  sources_[source_id] = source.handle_;
  return source.handle_->colvar().graph;
}

// A copy of an old definition would give numbers that the script no longer describes.
void ComputeGpucoord::require_sources(int depth_above)
{
  for (const auto &[source_id, handle] : sources_) {
    ComputeGpucoord &source = find(lmp, source_id);
    if (source.handle_ != handle)
      throw Failure("compute " + source_id + " has been redefined, so compute " + id +
                    ", which is made from it, must be deleted and defined again too");
    source.flatten(depth_above + 1);
  }
}

ComputeGpucoord &ComputeGpucoord::find(LAMMPS *lmp, const std::string &id)
{
  Compute *compute = lmp->modify->get_compute_by_id(id);
  if (compute == nullptr) throw Failure("compute " + id + " does not exist");
  auto *ours = dynamic_cast<ComputeGpucoord *>(compute);
  if (ours == nullptr)
    throw Failure("compute " + id + " has style " + compute->style +
                  ", not one of the gpucoord styles");
  return *ours;
}

const Combination &ComputeGpucoord::combination()
{
  flatten(0);
  if (offset_ != 0)
    throw Failure("compute " + std::string(id) +
                  " stands for a label with a constant part, which can only be printed");
  return combination_;
}

// Each compute does this once until another is deleted, however often it is a part.
void ComputeGpucoord::flatten(int depth_above)
{
  if (is_flattening_) throw Failure(std::string("compute ") + id + " is part of itself");
  require_depth(depth_above);
  if (!label_.empty()) return look_up_label();
  if (flattened_at_ == scheduler_->deletions()) return;
  if (handle_) {
    require_sources(depth_above);
    flattened_at_ = scheduler_->deletions();
    return;
  }

  struct Visit {
    bool &under_way;
    ~Visit() { under_way = false; }
  } const visit{is_flattening_ = true};
  combination_.clear();
  std::map<const ColvarHandle *, std::size_t> place;
  for (const auto &[factor, part_id] : parts_) {
    ComputeGpucoord &part = find(lmp, part_id);
    part.flatten(depth_above + 1);
    if (!part.label_.empty())
      throw Failure("compute " + part_id + " stands for a label: combine it in the file");
    for (const Addend &addend : part.combination_) {
      const auto [entry, is_new] = place.emplace(addend.handle.get(), combination_.size());
      if (is_new) combination_.push_back({addend.handle, 0});
      combination_[entry->second].coefficient += factor * addend.coefficient;
    }
  }
  flattened_at_ = scheduler_->deletions();
}

void ComputeGpucoord::init()
{
  scheduler_->init();
  or_lammps_error(lmp, who_, [&] {
    flatten(0);
    if (!handle_) return;
    handle_->prefer_device = asks_for_device(lmp, style);
    handle_->point.forget_formulas();
    handle_->point.require_them();
    scheduler_->refresh_groups(*handle_);
  });
}

void ComputeGpucoord::setup() { scheduler_->setup(); }

double ComputeGpucoord::compute_scalar()
{
  invoked_scalar = update->ntimestep;
  scalar = or_lammps_error(lmp, who_, [&] {
    flatten(0);
    return scheduler_->value(combination_) + offset_;
  });
  return scalar;
}

void ComputeGpucoord::compute_peratom()
{
  invoked_peratom = update->ntimestep;
  if (atom->nmax > rows_ || array_atom == nullptr) {
    memory->destroy(array_atom);
    rows_ = std::max(atom->nmax, 1);
    memory->create(array_atom, rows_, size_peratom_cols, "gpucoord:array_atom");
  }
  std::fill_n(array_atom[0], static_cast<std::size_t>(rows_) * size_peratom_cols, 0.0);
  or_lammps_error(lmp, who_, [&] {
    flatten(0);
    scheduler_->add_per_atom(combination_, array_atom[0], size_peratom_cols);
  });
}

double ComputeGpucoord::memory_usage()
{
  return static_cast<double>(rows_) * size_peratom_cols * sizeof(double) +
         scheduler_->share_of_bytes(handle_.get());
}
