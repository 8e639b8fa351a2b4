#include "lammps/colvar_printer.h"

#include "lammps/fingerprint.h"

#include "universe.h"
#include "update.h"

#include <filesystem>
#include <utility>

namespace gpucoord {
namespace {

using LAMMPS_NS::LAMMPS;

// As in thermo output.
double simulation_time(const LAMMPS *lmp)
{
  const LAMMPS_NS::Update &update = *lmp->update;
  return update.atime + static_cast<double>(update.ntimestep - update.atimestep) * update.dt;
}

std::string path_for_partition(const LAMMPS *lmp, std::filesystem::path path)
{
  if (lmp->universe->nworlds == 1) return path;
  return path.replace_extension(std::to_string(lmp->universe->iworld) + path.extension().string());
}

std::vector<std::string> columns_of(const std::string &fix_id, const BiasDriver &driver)
{
  std::vector<std::string> columns;
  for (const std::string &id : driver.computes())
    columns.insert(columns.end(), {id, id + ".slope"});
  columns.push_back(fix_id + ".bias");
  if (driver.work() != nullptr) columns.push_back(fix_id + ".work");
  return columns;
}

} // namespace

ColvarPrinter::ColvarPrinter(LAMMPS *lmp, const std::string &fix_id, const BiasDriver &driver,
                             WarnOnce &warn)
    : lmp_(lmp), warn_(warn), ranks_(lmp->world), stride_(driver.print().stride),
      file_(path_for_partition(lmp, driver.print().file), columns_of(fix_id, driver))
{
}

void ColvarPrinter::resume() { file_.resume(lmp_->update->ntimestep, simulation_time(lmp_)); }

bool ColvarPrinter::is_due(ForceCall call)
{
  if (call.setup || lmp_->update->ntimestep != step_) flush();
  return call.dynamics && lmp_->update->ntimestep % stride_ == 0;
}

void ColvarPrinter::take(ForceCall call, const std::vector<double> &numbers)
{
  const LAMMPS_NS::bigint step = lmp_->update->ntimestep;
  const bool same_step = std::exchange(step_, step) == step;
  if (call.setup) {
    const double before = fingerprint_;
    note_atoms();
    // A run that carries on from another repeats its last step.
    if (same_step && fingerprint_ == before) return;
  }
  row_ = {simulation_time(lmp_)};
  row_.insert(row_.end(), numbers.begin(), numbers.end());
}

void ColvarPrinter::note_atoms()
{
  fingerprint_ = ranks_.guard([&] { return fingerprint_atoms(lmp_, ranks_); });
}

void ColvarPrinter::end_run()
{
  flush();
  if (lmp_->update->whichflag == 1 && lmp_->update->ntimestep == step_) note_atoms();
}

void ColvarPrinter::flush()
{
  if (row_.empty()) return;
  const std::vector<double> row = std::exchange(row_, {});
  ranks_.guard([&] {
    if (ranks_.rank() == 0) file_.write(row, [&](const std::string &text) { warn_(text); });
    ranks_.agree();
  });
}

} // namespace gpucoord
