#include "lammps/replica_link.h"

#include "core/failure.h"
#include "lammps/roll_call.h"

#include "platform.h"
#include "universe.h"
#include "utils.h"

#include <algorithm>
#include <cmath>

namespace gpucoord {
namespace {

using Answers = std::vector<std::optional<int>>;

// The bits of a partition's answer.
constexpr int needs_others = 1;
constexpr int may_be_alone = 2;
constexpr int has_no_mpi = 4;
constexpr int has_other_mpi = 8;

int fault_of_kernel()
{
  const void *its_mpi = plumed_kernel_symbol("MPI_Comm_size");
  if (its_mpi == reinterpret_cast<const void *>(&MPI_Comm_size)) return 0;
  return its_mpi == nullptr ? has_no_mpi : has_other_mpi;
}

// -1 if no partition has any of the bits.
long first_with(const Answers &answers, int bits)
{
  const auto found = std::find_if(answers.begin(), answers.end(), [&](std::optional<int> answer) {
    return (answer.value_or(0) & bits) != 0;
  });
  return found != answers.end() ? found - answers.begin() : -1;
}

// In seconds. An input that needs nobody gives the same results whether or not the others come. The
// rest allow for partitions that have run at a tenth of this one's speed so far.
double patience(const LAMMPS_NS::LAMMPS *lmp, bool needs, const RollCall &call)
{
  if (!needs) return call.follows_an_absence() ? 0 : 5;
  return 30 + 10 * (LAMMPS_NS::platform::walltime() - lmp->initclock);
}

// An error in one partition ends all others at once, and is not shown on the universe's screen.
void announce(LAMMPS_NS::LAMMPS *lmp, const Warn &note, const std::string &text)
{
  note(text);
  if (lmp->universe->uscreen != nullptr)
    std::fprintf(lmp->universe->uscreen, "Partition %d: %s\n", lmp->universe->iworld, text.c_str());
  std::fflush(nullptr);
}

} // namespace

ReplicaLink::ReplicaLink(LAMMPS_NS::LAMMPS *lmp, const PlumedSettings &settings,
                         const PlumedInput &input, const Warn &note)
    : need_(replica_need(input))
{
  const int fault = fault_of_kernel();
  if (input.has_walkers && lmp->universe->nworlds == 1)
    throw Failure("WALKERS_MPI needs two or more partitions: start LAMMPS with -partition");
  if (input.has_walkers && settings.replicas == false)
    throw Failure("WALKERS_MPI needs the other partitions: leave out 'replicas no'");
  if (lmp->universe->nworlds == 1 || settings.replicas == false) return;

  const bool needs = settings.replicas || !need_.word.empty();
  const std::string needer =
      need_.word.empty() ? "'replicas yes'" : need_.word + " in " + settings.file;
  const std::string way_out = ". If the partitions are independent, add 'replicas no'";
  RollCall call(lmp, fault | (needs ? needs_others : 0) | (need_.is_certain ? 0 : may_be_alone));
  const Answers &answers = call.listen(settings.replicas ? HUGE_VAL : patience(lmp, needs, call));

  const long unable = first_with(answers, has_no_mpi | has_other_mpi);
  const std::string kernel_fault =
      "a PLUMED kernel built with the MPI library of this LAMMPS, but that of partition " +
      std::to_string(unable) + " has " +
      (first_with(answers, has_no_mpi) == unable ? "no MPI" : "another");
  const long needy = first_with(answers, needs_others);
  std::string problem;
  if (unable >= 0 && needy >= 0) {
    problem = (needs ? needer : "the input of partition " + std::to_string(needy)) +
              " needs the replicas to be joined. That takes " + kernel_fault + way_out;
    announce(lmp, note, problem);
  }
  const std::vector<int> absent = call.close();
  if (!problem.empty()) throw Failure(problem);

  const std::string absence =
      absent.empty() ? ""
                     : "partition " + std::to_string(absent.front()) +
                           " has not defined its fix at about the same time as this one";
  if (needs && !absent.empty()) {
    problem = needer + " needs the replicas to be joined, but " + absence +
              ". To have them wait for each other, add 'replicas yes' in all" + way_out;
    announce(lmp, note, problem);
    throw Failure(problem);
  }
  if (unable >= 0 || !absent.empty()) {
    note("the replicas are not joined, which " + settings.file + " doesn't need. " +
         (unable >= 0 ? "That would take " + kernel_fault : "The reason is that " + absence));
    return;
  }
  are_coupled_ = first_with(answers, may_be_alone) < 0;
  join(lmp);
}

void ReplicaLink::join([[maybe_unused]] const LAMMPS_NS::LAMMPS *lmp)
{
#ifndef MPI_STUBS
  const LAMMPS_NS::Universe &universe = *lmp->universe;
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group first = MPI_GROUP_NULL;
  MPI_Comm_group(universe.uworld, &all);
  MPI_Group_incl(all, universe.nworlds, universe.root_proc, &first);
  constexpr int tag = 7303;
  MPI_Comm_create_group(universe.uworld, first, tag, &first_ranks_);
  MPI_Group_free(&first);
  MPI_Group_free(&all);
#endif
  // PLUMED copies the communicator, which is collective. So the instance that may replace one that
  // has only minimised is made now too.
  for (int k = 0; k < 2; ++k) {
    const PlumedInstance &plumed = *instances_.emplace_back(std::make_unique<PlumedInstance>());
    plumed.command("GREX setMPIIntercomm", static_cast<const void *>(&first_ranks_));
    plumed.command("GREX init");
  }
}

ReplicaLink::~ReplicaLink()
{
  if (first_ranks_ != MPI_COMM_NULL) MPI_Comm_free(&first_ranks_);
}

std::string ReplicaLink::talks_in_calculation() const
{
  return first_ranks_ != MPI_COMM_NULL && need_.in_calculation ? need_.word : "";
}

std::unique_ptr<PlumedInstance> ReplicaLink::take_instance()
{
  if (first_ranks_ == MPI_COMM_NULL) return std::make_unique<PlumedInstance>();
  if (instances_.empty()) throw Failure("PLUMED has failed to start: define the fix again");
  std::unique_ptr<PlumedInstance> instance = std::move(instances_.front());
  instances_.pop_front();
  return instance;
}

bool ReplicaLink::all_agree(bool mine) const
{
  int all = mine ? 1 : 0;
  if (are_coupled_) MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, first_ranks_);
  return all != 0;
}

std::string ReplicaLink::from_first(std::string mine) const
{
  if (!are_coupled_) return mine;
  auto size = static_cast<int>(mine.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, first_ranks_);
  mine.resize(size);
  MPI_Bcast(mine.data(), size, MPI_CHAR, 0, first_ranks_);
  return mine;
}

} // namespace gpucoord
