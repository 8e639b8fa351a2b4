#include "lammps/plumed_team.h"

#include "core/failure.h"
#include "plumed/run/file_quirks.h"
#include "plumed/run/history.h"
#include "plumed/run/replicas.h"

#include "comm.h"
#include "error.h"
#include "lammps.h"

#include <algorithm>

namespace gpucoord {

std::string PlumedTeam::obstacle(const PlumedInput &input, const std::string &log)
{
  if (plumed_kernel_symbol("MPI_Comm_size") != reinterpret_cast<const void *>(&MPI_Comm_size))
    return "it was not built with the MPI library of this LAMMPS";
  // Trials of these need a forked copy, which can't use MPI.
  const std::string remembers = PlumedHistory(input, "").changed_by_trials;
  return remembers.empty() ? harm_of_ranks(input, log) : "the input has " + remembers;
}

PlumedTeam::PlumedTeam(LAMMPS_NS::LAMMPS *lmp, PlumedSettings settings, Rewriting rewriting,
                       MdSystem system)
    : lmp_(lmp), settings_(std::move(settings)), rewriting_(std::move(rewriting)),
      system_(std::move(system))
{
  rewriting_.files.clear(); // The first rank writes them.
}

PlumedOrder PlumedTeam::broadcast(PlumedOrder order) const
{
  MPI_Bcast(&order, sizeof order, MPI_BYTE, 0, lmp_->world);
  return order;
}

std::string PlumedTeam::broadcast(std::string text) const
{
  auto size = static_cast<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, lmp_->world);
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, 0, lmp_->world);
  return text;
}

// The other ranks may be waiting inside PLUMED, where no message can reach them.
void PlumedTeam::or_abort(const std::function<void()> &work) const
try {
  work();
} catch (const Failure &failure) {
  lmp_->error->one(failure.file(), failure.line(), std::string("Fix gpucoord: ") + failure.what());
}

void PlumedTeam::start(const PlumedInstance &own, const std::string &text, bool restarts,
                       const std::function<void()> &work)
{
  lead({PlumedOrder::Kind::start, restarts ? 1 : 0}, [&] {
    broadcast(text);
    own.command("setMPIComm", static_cast<const void *>(&lmp_->world));
    work();
  });
}

void PlumedTeam::start_helper(bool restarts)
{
  std::optional<std::string> text = broadcast(std::string());
  if (text->empty()) text.reset();
  const std::vector<PlumedAction> &actions = rewriting_.input.actions;
  if (std::any_of(actions.begin(), actions.end(), loads_plugin)) expose_plumed_kernel();
  auto instance = std::make_unique<PlumedInstance>();
  instance->command("setMPIComm", static_cast<const void *>(&lmp_->world));
  settings_.restart = restarts;
  helper_ = std::make_unique<PlumedBias>(std::move(instance), settings_, rewriting_, text, system_);
  // DUMPATOMS writes the formats xtc and trr on every rank.
  const std::string &suffix = system_.suffix;
  mute_open_files(PlumedHistory(for_partition(rewriting_.input, suffix), suffix).row_files);
}

void PlumedTeam::lead(const PlumedOrder &order, const std::function<void()> &work)
{
  broadcast(order);
  or_abort(work);
}

void PlumedTeam::work_together(const std::function<void()> &work, const PlumedBias::Given *given)
{
  using Kind = PlumedOrder::Kind;
  const PlumedOrder rest{Kind::rest};
  if (lmp_->comm->me == 0) {
    try {
      work();
    } catch (const Failure &) {
      broadcast(rest);
      throw;
    }
    broadcast(rest);
    return;
  }

  for (PlumedOrder order = broadcast(rest); order.kind != Kind::rest; order = broadcast(rest))
    or_abort([&] {
      if (order.kind == Kind::start) return start_helper(order.argument != 0);
      if (order.kind == Kind::end) return helper_.reset();
      helper_->obey(order, given);
    });
}

} // namespace gpucoord
