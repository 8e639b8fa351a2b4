#include "lammps/plumed_variables.h"

#include "lammps/errors.h"
#include "lammps/md_system.h"
#include "lammps/sample_frame.h"
#include "plumed/read/limits.h"
#include "plumed/run/audit.h"
#include "plumed/run/probe.h"

#include "atom.h"
#include "domain.h"
#include "fix.h"
#include "modify.h"
#include "universe.h"
#include "utils.h"

#include <algorithm>
#include <climits>
#include <sstream>

namespace gpucoord {
namespace {

void broadcast(std::string &bytes, LAMMPS_NS::LAMMPS *lmp, MpiCommunicator &ranks)
{
  const double size = ranks.sum(static_cast<double>(bytes.size()));
  if (size > INT_MAX) throw Failure("PLUMED's groups are too large to share: use 'takeover none'");
  bytes.resize(static_cast<std::size_t>(size));
  ranks.agree();
  MPI_Bcast(bytes.data(), static_cast<int>(size), MPI_CHAR, 0, lmp->world);
}

// Only the first rank writes the log, so the others need no more than this.
std::string kinds_of(const Verdicts &verdicts)
{
  std::string text;
  for (const auto &[index, verdict] : verdicts)
    text += std::to_string(index) + " " + std::to_string(static_cast<int>(verdict.kind)) + " ";
  return text;
}

Verdicts with_kinds(const std::string &text)
{
  Verdicts verdicts;
  std::istringstream numbers(text);
  for (int index = 0, kind = 0; numbers >> index >> kind;)
    verdicts[index].kind = static_cast<Verdict::Kind>(kind);
  return verdicts;
}

// Only the first rank loads PLUMED. The others repeat its decisions from its answers.
PlumedTakeover decide(LAMMPS_NS::LAMMPS *lmp, Takeover wish, const PlumedInput &input,
                      MpiCommunicator &ranks)
{
  AuditedSystem audited{
      {lmp->atom->natoms, lmp->universe->iworld}, describe_units(lmp), partition_suffix(lmp), {}};
  const bool has_candidates = std::any_of(input.actions.begin(), input.actions.end(), is_candidate);
  if (has_candidates) require_numbered_atoms(lmp);
  if (has_candidates && wish != Takeover::none) audited.sample = gather_sample(lmp, ranks);

  const SimulatedSystem system = audited.system;
  PlumedProbe probe(input, audited.units, system.atom_count, audited.sample.charges);
  Verdicts verdicts;
  const auto take = [&] {
    refuse_oversized(input.actions, probe, system.atom_count, system.replica);
    Inspection inspection;
    if (has_candidates && wish != Takeover::none)
      inspection.plugin_actions = probe.plugin_actions();
    inspection.audit = [&](const Translations &translated, const Translations &taken) {
      if (ranks.rank() == 0) verdicts = audit(input, translated, taken, std::move(audited));
      return verdicts;
    };
    return take_over(input, wish, probe, system, inspection);
  };
  PlumedTakeover takeover;
  if (ranks.rank() == 0) takeover = take();
  if (ranks.size() == 1) return takeover;
  std::string answers = probe.answers();
  std::string kinds = kinds_of(verdicts);
  broadcast(answers, lmp, ranks);
  broadcast(kinds, lmp, ranks);
  if (ranks.rank() != 0) {
    probe.learn(answers);
    verdicts = with_kinds(kinds);
    takeover = take();
  }
  ranks.agree();
  return takeover;
}

bool has_point(const Colvar &colvar)
{
  for (const SiteList *side : colvar.graph.sides())
    for (const SitePart &part : *side)
      if (part.is_fixed_point()) return true;
  return false;
}

bool box_changes(const LAMMPS_NS::LAMMPS *lmp)
{
  using LAMMPS_NS::Fix;
  return std::any_of(lmp->modify->fix, lmp->modify->fix + lmp->modify->nfix, [](const Fix *fix) {
    return (fix->box_change & (Fix::BOX_CHANGE_SIZE | Fix::BOX_CHANGE_SHAPE)) != 0;
  });
}

} // namespace

PlumedVariables::PlumedVariables(LAMMPS_NS::LAMMPS *lmp, const std::string &who,
                                 const PlumedSettings &settings, const PlumedInput &input,
                                 MpiCommunicator &ranks, bool prefer_device)
    : lmp_(lmp), who_(who), prefer_device_(prefer_device)
{
  PlumedTakeover takeover =
      ranks.guard([&] { return decide(lmp, settings.takeover, input, ranks); });
  for (const std::string &text : takeover.warnings) warn(lmp, who, text);
  for (const std::string &line : takeover.log)
    if (ranks.rank() == 0) LAMMPS_NS::utils::logmesg(lmp, who + ": " + line + "\n");
  for (OwnVariable &variable : takeover.variables) {
    Combination &sum = combinations.emplace_back();
    for (Colvar &term : variable.terms) {
      has_unreported_point_ = has_unreported_point_ || has_point(term);
      sum.push_back(
          {std::make_shared<ColvarHandle>(lmp, who + ", " + variable.name, std::move(term)), 1});
      sum.back().handle->prefer_device = prefer_device;
    }
    LabelledVariable &labelled = labelled_[variable.name] = {sum, variable.offset};
    for (Addend &addend : labelled.combination) addend.coefficient = variable.factor;
  }
  by_atom_ = std::move(takeover.by_atom);
  costly = std::move(takeover.costly);
  rewriting = std::move(takeover.rewriting);
}

void PlumedVariables::warn_of_fixed_atoms()
{
  if (box_changes(lmp_) && std::exchange(has_unreported_point_, false))
    warn(lmp_, who_,
         "while the box changes, our virial allows for a FIXEDATOM staying where it is, and "
         "PLUMED's doesn't");
}

LabelledVariable PlumedVariables::labelled(const std::string &label)
{
  // PLUMED 2.10 calls a component label_name.
  std::string dotted = label;
  if (const std::size_t joint = label.rfind('_'); joint != label.npos) dotted[joint] = '.';
  if (labelled_.count(label) != 0) return labelled_.at(label);
  if (const auto values = by_atom_.find(label); values != by_atom_.end()) {
    const auto handle = std::make_shared<ColvarHandle>(lmp_, who_ + ", " + label, values->second);
    handle->prefer_device = prefer_device_;
    return labelled_[label] = {{{handle, 1}}};
  }
  if (labelled_.count(dotted) != 0) return labelled_.at(dotted);
  throw Failure("'" + label +
                "' is none of the variables that the fix has taken over, which the log lists");
}

} // namespace gpucoord
