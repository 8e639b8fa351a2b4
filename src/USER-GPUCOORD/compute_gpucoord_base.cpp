#include "compute_gpucoord_base.h"

#include "lammps/run_command.h"
#include "lammps/step_scheduler.h"
#include "lammps/style_name.h"

#include "atom.h"
#include "memory.h"
#include "modify.h"
#include "update.h"

#include <algorithm>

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

ComputeGpucoordBase::ComputeGpucoordBase(LAMMPS *lmp, int narg, char **arg, int columns)
    : Compute(lmp, narg, arg), who_("Compute " + without_kk(style) + " " + id),
      owner_(StepScheduler::of(lmp))
{
  scalar_flag = peratom_flag = dynamic_group_allow = 1;
  extscalar = 0;
  size_peratom_cols = columns;

  // Data is synchronised by hand, and only what is needed.
  kokkosable = lmp->kokkos != nullptr ? 1 : 0;
  datamask_read = datamask_modify = 0;
}

ComputeGpucoordBase::~ComputeGpucoordBase()
{
  note_redefinition(lmp);
  owner_->remove(handle_.get());
  memory->destroy(array_atom);
}

void ComputeGpucoordBase::define(const std::function<Colvar()> &parse)
{
  // Every rank reads a file of pairs for itself.
  MpiCommunicator ranks(world);
  Colvar colvar = collectively(lmp, who_, ranks, [&] {
    Colvar parsed = parse();
    ranks.agree();
    return parsed;
  });
  if (colvar.field.is_order_parameter()) size_peratom_cols = order_columns;
  handle_ = std::make_shared<ColvarHandle>(lmp, who_, std::move(colvar));
  handle_->is_compute = true;
  combination_ = {{handle_, 1}};
  or_lammps_error(lmp, who_, [&] { owner_->add(handle_); });
}

void ComputeGpucoordBase::add_part(double coefficient, const std::string &part_id)
{
  depth_ = std::max(depth_, find(lmp, part_id).depth_ + 1);
  require_depth(depth_);
  parts_.emplace_back(coefficient, part_id);
}

std::function<Field(const std::string &)> ComputeGpucoordBase::sources()
{
  return [this](const std::string &source_id) {
    ComputeGpucoordBase &source = find(lmp, source_id);
    if (!source.handle_)
      throw Failure("compute " + source_id + " is a combination, which has no value for each site");
    source.flatten(0);
    sources_[source_id] = source.handle_;
    return source.handle_->colvar().field;
  };
}

// A copy of an old definition would give numbers that the script no longer describes.
void ComputeGpucoordBase::require_sources(int depth_above)
{
  for (const auto &[source_id, handle] : sources_) {
    ComputeGpucoordBase &source = find(lmp, source_id);
    if (source.handle_ != handle)
      throw Failure("compute " + source_id + " has been redefined, so compute " + id +
                    ", which is made from it, must be deleted and defined again too");
    source.flatten(depth_above + 1);
  }
}

ComputeGpucoordBase &ComputeGpucoordBase::find(LAMMPS *lmp, const std::string &id)
{
  Compute *compute = lmp->modify->get_compute_by_id(id);
  if (compute == nullptr) throw Failure("compute " + id + " does not exist");
  auto *ours = dynamic_cast<ComputeGpucoordBase *>(compute);
  if (ours == nullptr)
    throw Failure("compute " + id + " has style " + compute->style +
                  ", not one of the gpucoord styles");
  return *ours;
}

const Combination &ComputeGpucoordBase::combination()
{
  flatten(0);
  return combination_;
}

// Each compute does this once until another is deleted, however often it is a part.
void ComputeGpucoordBase::flatten(int depth_above)
{
  if (is_flattening_) throw Failure(std::string("compute ") + id + " is part of itself");
  require_depth(depth_above);
  if (flattened_at_ == owner_->deletions()) return;
  if (handle_) {
    require_sources(depth_above);
    flattened_at_ = owner_->deletions();
    return;
  }

  struct Visit {
    bool &under_way;
    ~Visit() { under_way = false; }
  } const visit{is_flattening_ = true};
  combination_.clear();
  std::map<const ColvarHandle *, std::size_t> place;
  for (const auto &[factor, part_id] : parts_) {
    ComputeGpucoordBase &part = find(lmp, part_id);
    part.flatten(depth_above + 1);
    for (const Addend &addend : part.combination_) {
      const auto [entry, is_new] = place.emplace(addend.handle.get(), combination_.size());
      if (is_new) combination_.push_back({addend.handle, 0});
      combination_[entry->second].coefficient += factor * addend.coefficient;
    }
  }
  flattened_at_ = owner_->deletions();
}

void ComputeGpucoordBase::init()
{
  owner_->init();
  or_lammps_error(lmp, who_, [&] {
    combination();
    if (!handle_) return;
    handle_->prefer_device = asks_for_device(lmp, style);
    handle_->point.forget_formulas();
    handle_->point.require_them();
    owner_->refresh_groups(*handle_);
  });
}

void ComputeGpucoordBase::setup() { owner_->setup(); }

double ComputeGpucoordBase::compute_scalar()
{
  invoked_scalar = update->ntimestep;
  scalar = or_lammps_error(lmp, who_, [&] { return owner_->value(combination()); });
  return scalar;
}

void ComputeGpucoordBase::compute_peratom()
{
  invoked_peratom = update->ntimestep;
  if (atom->nmax > rows_ || array_atom == nullptr) {
    memory->destroy(array_atom);
    rows_ = std::max(atom->nmax, 1);
    memory->create(array_atom, rows_, size_peratom_cols, "gpucoord:array_atom");
  }
  std::fill_n(array_atom[0], static_cast<std::size_t>(rows_) * size_peratom_cols, 0.0);
  or_lammps_error(lmp, who_,
                  [&] { owner_->add_per_atom(combination(), array_atom[0], size_peratom_cols); });
}

double ComputeGpucoordBase::memory_usage()
{
  return static_cast<double>(rows_) * size_peratom_cols * sizeof(double) +
         owner_->share_of_bytes(handle_.get());
}
