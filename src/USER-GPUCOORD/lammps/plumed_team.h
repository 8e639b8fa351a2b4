// Shares the work that stays with PLUMED among the ranks, as fix plumed does. Each has an instance
// with all the atoms that the input asks for, but only the first has a session, and its results
// count.
#pragma once

#include "plumed/run/session.h"

namespace LAMMPS_NS {
class LAMMPS;
}

namespace gpucoord {

class PlumedTeam final : public PlumedHelpers {
public:
  // Why this input can't be shared, or empty. On the first rank.
  static std::string obstacle(const PlumedInput &input, const std::string &log);

  PlumedTeam(LAMMPS_NS::LAMMPS *lmp, PlumedSettings settings, Rewriting rewriting, MdSystem system);

  // Collective. The first rank does the work, and the others what it tells them meanwhile.
  void work_together(const std::function<void()> &work, const PlumedBias::Given *given);

  void start(const PlumedInstance &own, const std::string &text, bool restarts,
             const std::function<void()> &work) override;
  void lead(const PlumedOrder &order, const std::function<void()> &work) override;

private:
  PlumedOrder broadcast(PlumedOrder order) const;
  std::string broadcast(std::string text) const;
  void or_abort(const std::function<void()> &work) const;
  void start_helper(bool restarts);

  LAMMPS_NS::LAMMPS *lmp_;
  PlumedSettings settings_;
  Rewriting rewriting_;
  MdSystem system_;
  std::unique_ptr<PlumedBias> helper_;
};

} // namespace gpucoord
