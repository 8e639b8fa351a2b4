#include "lammps/run_command.h"

#include "core/failure.h"

#include "command.h"
#include "input.h"
#include "platform.h"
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
  Input::CommandCreator make_run = nullptr;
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

void allow_later_runs(LAMMPS *lmp)
{
  RunState &state = state_of(lmp);
  if (state.depth > 0 || !std::exchange(state.stopped, false)) return;
  lmp->timer->reset_timeout();
  if (!lmp->timer->is_timeout()) return;

  // KOKKOS notes the limit after the set-up, so it has taken a stop there for the user's limit.
  double left = state.deadline ? std::max(*state.deadline - platform::walltime(), 1e-3) : 0;
  MPI_Bcast(&left, 1, MPI_DOUBLE, 0, lmp->world);
  std::string keyword = "timeout";
  std::string limit = state.deadline ? std::to_string(left) : "off";
  char *words[] = {keyword.data(), limit.data()};
  lmp->timer->modify_params(2, words);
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
    allow_later_runs(lmp);
  }
};

Command *make_wrapped_run(LAMMPS *lmp) { return new WrappedRun(lmp); }

} // namespace

void note_redefinition(LAMMPS *lmp) { state_of(lmp).redefined = true; }
void note_init(LAMMPS *lmp) { state_of(lmp).redefined = false; }

void require_init(LAMMPS *lmp)
{
  if (state_of(lmp).redefined)
    throw Failure("a gpucoord fix or compute was defined or deleted, and the run went on without a "
                  "new set-up: use 'pre yes'");
}

void wrap_run_command(LAMMPS *lmp)
{
  Input::CommandCreator &creator = lmp->input->command_map->at("run");
  if (creator != make_wrapped_run)
    state_of(lmp).make_run = std::exchange(creator, make_wrapped_run);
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

void note_end_of_steps(LAMMPS *lmp) { allow_later_runs(lmp); }

} // namespace gpucoord
