#include "lammps/roll_call.h"

#include "platform.h"
#include "universe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>

namespace gpucoord {
namespace {

using Message = std::array<long, 2>; // The round and the value.

// It outlives the fixes, and the command 'clear'.
struct History {
  long rounds = 0;
  bool had_absence = false;
  std::deque<Message> sent; // Nobody may ever fetch these.
};

History &history_of(const LAMMPS_NS::LAMMPS *lmp)
{
  static auto *const histories = new std::map<MPI_Comm, History>;
  return (*histories)[lmp->universe->uworld];
}

#ifdef MPI_STUBS
// There is only one partition.
void post(const Message & /*message*/, int /*rank*/, MPI_Comm /*comm*/) {}
bool fetch(Message & /*message*/, int /*rank*/, MPI_Comm /*comm*/) { return false; }
#else
constexpr int tag = 7302;

void post(const Message &message, int rank, MPI_Comm comm)
{
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(message.data(), 2, MPI_LONG, rank, tag, comm, &request);
  MPI_Request_free(&request);
}

bool fetch(Message &message, int rank, MPI_Comm comm)
{
  int has_come = 0;
  MPI_Iprobe(rank, tag, comm, &has_come, MPI_STATUS_IGNORE);
  if (has_come != 0) MPI_Recv(message.data(), 2, MPI_LONG, rank, tag, comm, MPI_STATUS_IGNORE);
  return has_come != 0;
}
#endif

bool is_complete(const std::vector<std::optional<int>> &values)
{
  return std::count(values.begin(), values.end(), std::nullopt) == 0;
}

} // namespace

RollCall::RollCall(LAMMPS_NS::LAMMPS *lmp, int answer)
    : lmp_(lmp), round_(history_of(lmp).rounds += 2), answers_(lmp->universe->nworlds)
{
  answers_[lmp->universe->iworld] = answer;
  tell(round_, answer);
}

void RollCall::tell(long round, int value) const
{
  const LAMMPS_NS::Universe &universe = *lmp_->universe;
  const Message &message = history_of(lmp_).sent.emplace_back(Message{round, value});
  for (int k = 0; k < universe.nworlds; ++k)
    if (k != universe.iworld) post(message, universe.root_proc[k], universe.uworld);
}

void RollCall::receive(long round, double seconds, std::vector<std::optional<int>> &values) const
{
  const LAMMPS_NS::Universe &universe = *lmp_->universe;
  const double deadline = LAMMPS_NS::platform::walltime() + seconds;
  while (true) {
    // Messages of earlier rounds, which came too late, are dropped.
    for (int k = 0; k < universe.nworlds; ++k)
      for (Message message{}; !values[k] && fetch(message, universe.root_proc[k], universe.uworld);)
        if (message[0] == round) values[k] = static_cast<int>(message[1]);
    if (is_complete(values) || LAMMPS_NS::platform::walltime() >= deadline) return;
    LAMMPS_NS::platform::usleep(1000);
  }
}

const std::vector<std::optional<int>> &RollCall::listen(double seconds)
{
  receive(round_, seconds, answers_);
  return answers_;
}

bool RollCall::has_heard_all() const { return is_complete(answers_); }

bool RollCall::follows_an_absence() const { return history_of(lmp_).had_absence; }

std::vector<int> RollCall::close()
{
  tell(round_ + 1, has_heard_all() ? 1 : 0);
  std::vector<std::optional<int>> heard_all(answers_.size());
  heard_all[lmp_->universe->iworld] = 1;
  // Whoever has answered will close too.
  if (has_heard_all()) receive(round_ + 1, HUGE_VAL, heard_all);
  std::vector<int> absent;
  for (std::size_t k = 0; k < answers_.size(); ++k)
    if (!answers_[k] || heard_all[k] == 0) absent.push_back(static_cast<int>(k));
  if (!absent.empty()) history_of(lmp_).had_absence = true;
  return absent;
}

} // namespace gpucoord
