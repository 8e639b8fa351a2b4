#include "lammps/sampling_checks.h"

#include "lammps/atom_access.h"
#include "lammps/errors.h"

#include "group.h"
#include "modify.h"

namespace gpucoord {

using LAMMPS_NS::Fix;
using LAMMPS_NS::LAMMPS;
using LAMMPS_NS::utils::strmatch;

void require_order(LAMMPS *lmp, const Fix *bias)
{
  for (const Fix *fix : lmp->modify->get_fix_list()) {
    if (fix == bias) return;
    if (strmatch(fix->style, "^shake") || strmatch(fix->style, "^rattle") ||
        strmatch(fix->style, "^ilves"))
      throw Failure(std::string("it must be defined before fix ") + fix->style + " " + fix->id +
                    ", whose constraints a later force would break");
  }
}

void warn_if_monte_carlo_is_blind(LAMMPS *lmp, const std::string &who, const Fix *bias)
{
  for (const Fix *fix : lmp->modify->get_fix_list()) {
    const std::string name = std::string("fix ") + fix->style + " " + fix->id;
    const bool gcmc = strmatch(fix->style, "^gcmc");
    const bool inserts = gcmc || strmatch(fix->style, "^widom");
    // The flag is private, but with it these fixes make a group.
    const std::string group =
        gcmc ? "FixGCMC:gcmc_exclusion_group:" : "FixWidom:widom_exclusion_group:";
    if (inserts && lmp->group->find(group + fix->id) < 0)
      warn(lmp, who, name + " ignores the bias unless it has 'full_energy'");
    else if (bias->thermo_energy == 0 && (inserts || strmatch(fix->style, "/swap")))
      warn(lmp, who, name + " ignores the bias under 'fix_modify energy no'");
  }
}

void warn_if_split(LAMMPS *lmp, const std::string &who, const GroupSettings &group,
                   Communicator &ranks)
{
  Needs needs;
  needs.images = true;
  const Frame frame = AtomAccess(lmp, false).frame(needs);
  const Lattice lattice = Lattice::of(frame.box);
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.box.periodic[axis]) continue;
    std::vector<double> unwrapped; // In box lengths.
    for (int i = 0; i < frame.atoms.count(); ++i)
      if ((frame.atoms.mask[i] & group.bit) != 0)
        unwrapped.push_back(dot(lattice.dual[axis], frame.atoms.position[i] - frame.box.lo) +
                            frame.atoms.image_flags(i)[axis]);

    const auto largest = [&](const auto &of) {
      double most = -HUGE_VAL;
      for (const double u : unwrapped) most = greater(most, of(u));
      return ranks.max(most);
    };
    const double top = largest([](double u) { return u; });
    const double extent = largest([&](double u) { return top - u; });
    const auto nearest = [&](double u) { return u - top - std::rint(u - top); };
    const double compact = largest(nearest) + largest([&](double u) { return -nearest(u); });
    if (compact < 0.5 && extent > 0.5) {
      warn(lmp, who,
           "group '" + group.name + "' looks split across the " + "xyz"[axis] +
               " boundary. Its centre follows the image flags: check that they are set");
      return;
    }
  }
}

} // namespace gpucoord
