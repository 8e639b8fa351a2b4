#include "lammps/run_command.h"

#include "core/failure.h"

#include "command.h"
#include "domain.h"
#include "input.h"
#include "modify.h"
#include "timer.h"
#include "update.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// It must outlive the fixes, since deleting one matters too.
struct RunState {
  Input::CommandCreator make_run = nullptr, make_rerun = nullptr;
  int depth = 0; // 'run every' may call other runs.
  bool redefined = false;
  bool stopped = false;
  std::optional<double> deadline; // Of 'timer timeout', when the run was stopped.
};

RunState &state_of(const LAMMPS *lmp)
{
  static std::mutex mutex;
  // Never freed, since a LAMMPS may be destroyed after this library's statics.
  static auto *const states = new std::map<const LAMMPS *, RunState>;
  const std::lock_guard<std::mutex> lock(mutex);
  return (*states)[lmp];
}

class WrappedRun final : public Command {
public:
  using Command::Command;

  void command(int narg, char **arg) override
  {
    RunState &state = state_of(lmp);
    if (!timer->is_timeout() && std::exchange(state.redefined, false)) update->first_update = 0;
    const std::unique_ptr<Command> run(state.make_run(lmp));
    ++state.depth;
    try {
      run->command(narg, arg);
    } catch (...) {
      --state.depth;
      state.redefined = true; // The set-up may be half done.
      if (std::exchange(state.stopped, false)) timer->reset_timeout();
      throw;
    }
    --state.depth;
    note_end_of_steps(lmp);
  }
};

// A rerun writes each frame to the host's arrays, and doesn't tell KOKKOS. If a fix such as nve/kk
// has marked the device's positions as newer in the last frame's set-up, they overwrite the new
// frame. A plain fix at the end of the list makes KOKKOS hand all atoms back to the host in time.
class WrappedRerun final : public Command {
public:
  using Command::Command;

  void command(int narg, char **arg) override
  {
    const std::unique_ptr<Command> rerun(state_of(lmp).make_rerun(lmp));
    if (lmp->kokkos == nullptr || domain->box_exist == 0) return rerun->command(narg, arg);
    const std::string id = "GPUCOORD_RERUN";
    modify->add_fix(id + " all DUMMY");
    try {
      rerun->command(narg, arg);
    } catch (...) {
      modify->delete_fix(id);
      throw;
    }
    modify->delete_fix(id);
  }
};

template <class Wrapped> void wrap(LAMMPS *lmp, const char *name, Input::CommandCreator &stock)
{
  const Input::CommandCreator make = [](LAMMPS *owner) -> Command * { return new Wrapped(owner); };
  Input::CommandCreator &creator = lmp->input->command_map->at(name);
  if (creator != make) stock = std::exchange(creator, make);
}

} // namespace

void note_redefinition(LAMMPS *lmp) { state_of(lmp).redefined = true; }
void note_init(LAMMPS *lmp) { state_of(lmp).redefined = false; }

void require_init(LAMMPS *lmp)
{
  if (state_of(lmp).redefined)
    throw Failure("a gpucoord fix or compute was defined or deleted, and the run went on without a "
                  "new set-up: use 'pre yes'");
}

void wrap_run_command(LAMMPS *lmp) { wrap<WrappedRun>(lmp, "run", state_of(lmp).make_run); }
void wrap_rerun_command(LAMMPS *lmp) { wrap<WrappedRerun>(lmp, "rerun", state_of(lmp).make_rerun); }

bool is_rerun(const LAMMPS *lmp)
{
  return lmp->input->command != nullptr && std::string_view(lmp->input->command) == "rerun";
}

void stop_run(LAMMPS *lmp)
{
  Timer &timer = *lmp->timer;
  if (timer.is_timeout()) return;
  RunState &state = state_of(lmp);
  state.stopped = true;
  state.deadline.reset();
  if (timer.has_timeout()) state.deadline = platform::walltime() + timer.get_timeout_remain();
  timer.force_timeout();
}

bool run_is_stopped(LAMMPS *lmp) { return state_of(lmp).stopped; }

// Lifts a stop, which LAMMPS knows as a timeout.
void note_end_of_steps(LAMMPS *lmp)
{
  RunState &state = state_of(lmp);
  if (state.depth > 0 || !std::exchange(state.stopped, false)) return;
  lmp->timer->reset_timeout();
  if (!lmp->timer->is_timeout()) return;

  // KOKKOS notes the limit after the set-up, so it has taken a stop there for the user's limit.
  constexpr double least = 1e-3; // A limit of zero would read as a stop again.
  double left = state.deadline ? std::max(*state.deadline - platform::walltime(), least) : 0;
  MPI_Bcast(&left, 1, MPI_DOUBLE, 0, lmp->world);
  std::string keyword = "timeout";
  std::string limit = state.deadline ? std::to_string(left) : "off";
  char *words[] = {keyword.data(), limit.data()};
  lmp->timer->modify_params(2, words);
}

} // namespace gpucoord
