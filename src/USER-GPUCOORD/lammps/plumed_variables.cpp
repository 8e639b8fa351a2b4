#include "lammps/plumed_variables.h"

#include "bias/plumed_probe.h"
#include "lammps/md_system.h"

#include "atom.h"
#include "domain.h"
#include "universe.h"
#include "utils.h"

#include <algorithm>
#include <climits>

namespace gpucoord {
namespace {

bool is_periodic(const LAMMPS_NS::LAMMPS *lmp) { return lmp->domain->nonperiodic == 0; }

void broadcast(std::string &bytes, LAMMPS_NS::LAMMPS *lmp, MpiCommunicator &ranks)
{
  const double size = ranks.sum(static_cast<double>(bytes.size()));
  if (size > INT_MAX) throw Failure("PLUMED's groups are too large to share: use 'takeover none'");
  bytes.resize(static_cast<std::size_t>(size));
  ranks.agree();
  MPI_Bcast(bytes.data(), static_cast<int>(size), MPI_CHAR, 0, lmp->world);
}

} // namespace

PlumedVariables::PlumedVariables(LAMMPS_NS::LAMMPS *lmp, const std::string &who,
                                 const PlumedSettings &settings, const PlumedInput &input,
                                 MpiCommunicator &ranks, bool prefer_device)
    : lmp_(lmp), was_periodic_(is_periodic(lmp))
{
  PlumedTakeover takeover;
  ranks.guard([&] {
    if (std::any_of(input.actions.begin(), input.actions.end(), is_candidate))
      require_numbered_atoms(lmp);
    PlumedProbe probe(input, describe_units(lmp), lmp->atom->natoms);
    const auto decide = [&] {
      takeover = take_over(input, settings.takeover, probe,
                           {lmp->atom->natoms, lmp->universe->iworld, was_periodic_});
    };
    // Only the first rank loads PLUMED. The others repeat its decisions from its answers.
    if (ranks.rank() == 0) decide();
    if (ranks.size() == 1) return;
    std::string answers = probe.answers();
    broadcast(answers, lmp, ranks);
    if (ranks.rank() != 0) {
      probe.learn(answers);
      decide();
    }
    ranks.agree();
  });
  for (const std::string &line : takeover.log)
    if (ranks.rank() == 0) LAMMPS_NS::utils::logmesg(lmp, who + ": " + line + "\n");
  for (OwnVariable &variable : takeover.variables) {
    Combination &sum = combinations.emplace_back();
    for (Colvar &term : variable.terms) {
      sum.push_back(
          {std::make_shared<ColvarHandle>(lmp, who + ", " + variable.name, std::move(term)), 1});
      sum.back().handle->prefer_device = prefer_device;
    }
  }
  rewriting = std::move(takeover.rewriting);
}

void PlumedVariables::require_same_boundaries() const
{
  if (!combinations.empty() && was_periodic_ && !is_periodic(lmp_))
    throw Failure("the box is no longer periodic: define the fix again after change_box");
}

} // namespace gpucoord
