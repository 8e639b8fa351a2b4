#include "lammps/plumed_life.h"

#include "lammps/fingerprint.h"

#include "update.h"

#include <iostream>

namespace gpucoord {

PlumedLife::PlumedLife(LAMMPS_NS::LAMMPS *lmp, const PlumedSettings &settings,
                       const PlumedInput &input, MpiCommunicator &ranks, Warn warn)
    : lmp_(lmp), settings_(settings), input_(input), ranks_(ranks), warn_(std::move(warn)),
      finisher_([this] { finish(); })
{
}

bool PlumedLife::restarts() const
{
  return settings_.restart.value_or(input_.restart.value_or(false));
}

void PlumedLife::restore(const RestartRecord &record)
{
  if (record.bias_code != RestartRecord::plumed_code) return;
  if (restarts()) record_ = record;
  if (!settings_.restart && !input_.restart)
    warn_("LAMMPS is restarting, but PLUMED will start afresh: add 'restart yes' to keep its "
          "history");
}

RestartRecord PlumedLife::save()
{
  RestartRecord record = record_;
  if (session_) {
    session_->checkpoint();
    record.files = session_->marks();
    record.last_slopes = session_->last_slopes();
  }
  ranks_.agree();
  return record;
}

bool PlumedLife::needs_start(ForceCall call) const
{
  return !started_ || (call.dynamics && !stepped_);
}

void PlumedLife::start(const Rewriting &rewriting, MdSystem system, MPI_Comm replicas)
{
  started_ = false;
  if (ranks_.rank() == 0) {
    if (session_) std::exchange(session_, nullptr)->discard(restarts());
    for (const FileMark &file : std::exchange(record_.files, {}))
      return_to_mark(file, std::max<std::int64_t>(record_.last_step, 0), warn_);
    // The other walkers read the hills that the first one has just cut back.
    if (replicas != MPI_COMM_NULL) MPI_Barrier(replicas);
    session_ = std::make_unique<PlumedSession>(settings_, rewriting, std::move(system),
                                               record_.last_slopes, warn_);
  }
  ranks_.agree();
  started_ = true;
}

Occasion PlumedLife::occasion_of(ForceCall call)
{
  if (!call.dynamics) return Occasion::trial;
  const bool first = !std::exchange(stepped_, true);
  const std::int64_t step = lmp_->update->ntimestep;
  const bool same_step = std::exchange(record_.last_step, step) == step;
  const double before = fingerprint_;
  if (call.setup) fingerprint_ = fingerprint_atoms(lmp_, ranks_);
  if (!same_step) return Occasion::step;
  if (first) return Occasion::resumed;
  if (!call.setup) return Occasion::trial;
  return fingerprint_ == before ? Occasion::repeat : Occasion::moved;
}

void PlumedLife::end_run()
{
  if (session_) session_->checkpoint();
  ranks_.agree();
  if (lmp_->update->whichflag == 1) fingerprint_ = fingerprint_atoms(lmp_, ranks_);
}

void PlumedLife::finish() noexcept
try {
  if (session_) std::exchange(session_, nullptr)->finish();
} catch (const std::exception &error) {
  // LAMMPS may have closed its log.
  std::cerr << "WARNING: The final jobs of " << settings_.file << " failed: " << error.what()
            << '\n';
}

} // namespace gpucoord
