#include "compute_gpucoord_base.h"

#include "lammps/errors.h"
#include "lammps/run_command.h"
#include "lammps/source.h"
#include "lammps/style_name.h"

#include "atom.h"
#include "atom_masks.h"
#include "memory.h"
#include "modify.h"
#include "update.h"

#include <algorithm>

using namespace LAMMPS_NS;
using gpucoord::Failure;
using gpucoord::Term;

ComputeGpucoordBase::ComputeGpucoordBase(LAMMPS *lmp, int narg, char **arg, int columns)
    : Compute(lmp, narg, arg), who_("Compute " + gpucoord::without_kk(style) + " " + id)
{
  scalar_flag = peratom_flag = dynamic_group_allow = 1;
  extscalar = 0;
  size_peratom_cols = columns;

  // Data is synchronised by hand, and only what is needed.
  kokkosable = lmp->kokkos != nullptr ? 1 : 0;
  datamask_read = datamask_modify = EMPTY_MASK;
}

ComputeGpucoordBase::~ComputeGpucoordBase()
{
  gpucoord::note_redefinition(lmp);
  if (source_) source_->retire();
  memory->destroy(array_atom);
}

const ComputeGpucoordBase &ComputeGpucoordBase::find(LAMMPS *lmp, const std::string &id)
{
  const Compute *compute = lmp->modify->get_compute_by_id(id);
  if (compute == nullptr) throw Failure("compute " + id + " does not exist");
  const auto *ours = dynamic_cast<const ComputeGpucoordBase *>(compute);
  if (ours == nullptr)
    throw Failure("compute " + id + " has style " + compute->style +
                  ", not one of the gpucoord styles");
  return *ours;
}

std::vector<Term> ComputeGpucoordBase::terms() const
{
  std::vector<Term> all;
  collect(1, 0, all);
  return all;
}

void ComputeGpucoordBase::collect(double factor, int /*depth*/, std::vector<Term> &terms) const
{
  const auto same = std::find_if(terms.begin(), terms.end(),
                                 [&](const Term &term) { return term.source == source_; });
  if (same != terms.end())
    same->coefficient += factor;
  else
    terms.push_back({source_, factor});
}

void ComputeGpucoordBase::collect_from(const std::string &other_id, double factor, int depth,
                                       std::vector<Term> &terms) const
{
  if (depth > modify->ncompute) throw Failure("compute " + other_id + " is part of itself");
  find(lmp, other_id).collect(factor, depth + 1, terms);
}

void ComputeGpucoordBase::init() { source_->init(gpucoord::asks_for_device(lmp, style)); }

void ComputeGpucoordBase::setup()
{
  if (source_) source_->setup();
}

// Always afresh: fixes such as deform move atoms between the forces and the output.
double ComputeGpucoordBase::compute_scalar()
{
  invoked_scalar = update->ntimestep;
  scalar = 0;
  for (const Term &term : gpucoord::or_lammps_error(lmp, who_, [&] { return terms(); })) {
    term.source->expire();
    scalar += term.coefficient * term.source->evaluate({}).value;
  }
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

  const bool with_counts = size_peratom_cols > 3;
  const auto from_column = [&](int column) {
    return gpucoord::AtomArray{{array_atom[0] + column}, atom->nlocal, size_peratom_cols};
  };
  for (const Term &term : gpucoord::or_lammps_error(lmp, who_, [&] { return terms(); })) {
    term.source->expire();
    term.source->evaluate({true, false, with_counts});
    term.source->add_gradient(term.coefficient, from_column(0));
    if (with_counts) term.source->add_counts(from_column(3));
  }
}

double ComputeGpucoordBase::memory_usage()
{
  return static_cast<double>(rows_) * size_peratom_cols * sizeof(double) +
         (source_ ? source_->memory_usage() : 0);
}
