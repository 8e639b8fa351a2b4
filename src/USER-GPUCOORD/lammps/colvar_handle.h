// One colvar inside LAMMPS. A compute owns it, and fixes and combinations share it.
#pragma once

#include "core/communicator.h"
#include "graph/colvar.h"
#include "lammps/equal_variables.h"

#include <memory>
#include <set>

namespace gpucoord {

// The parts of all its sides. They are const if the colvar is.
template <class AnyColvar> auto parts_of(AnyColvar &colvar)
{
  std::vector<decltype(colvar.graph.sides().front()->data())> parts;
  for (auto *side : colvar.graph.sides())
    for (auto &part : *side) parts.push_back(&part);
  return parts;
}

inline void require_room_for_colvars(std::size_t count)
{
  if (count > max_colvars)
    throw Failure("there can be at most " + std::to_string(max_colvars) + " variables");
}

class ColvarHandle {
public:
  // `who` starts its messages. Collective.
  ColvarHandle(LAMMPS_NS::LAMMPS *lmp, std::string who, Colvar colvar);

  [[nodiscard]] const std::string &who() const { return who_; }
  [[nodiscard]] const Colvar &colvar() const { return colvar_; }
  [[nodiscard]] Colvar to_evaluate() const; // With the chains that mend its split centres.
  [[nodiscard]] bool is_length() const
  {
    return colvar_.traits().own.is_length && colvar_.reduction.style.keeps_unit;
  }
  [[nodiscard]] bool has_dynamic_group() const { return has_dynamic_group_; }

  // Whether a shift or a turn of all atoms would change it, because of a point or an axis.
  [[nodiscard]] bool is_tied_to_box() const;

  // Whether it counts a cluster's sites, or pairs within a sharp cutoff, and so has no gradient.
  [[nodiscard]] bool moves_in_steps() const { return moves_in_steps_; }

  // Gives its centres from PLUMED the atoms' present masses, unless they have theirs. Collective.
  void hold_masses(Communicator &ranks) const;

  // Looks its groups up anew, since one may have been deleted or made again. True if any has moved.
  bool find_groups();
  [[nodiscard]] bool groups_exist() const;

  void evaluate_point(bool in_force_call);

  EqualVariables point;               // The coordinates of its point that are variables.
  bool prefer_device = false;         // Set for a /kk style.
  bool is_compute = false;            // Otherwise it follows PLUMED or Colvars, in all their ways.
  std::set<const SitePart *> chained; // Its centres that the image flags have been found to split.

private:
  LAMMPS_NS::LAMMPS *lmp_;
  std::string who_;
  Colvar colvar_;
  bool moves_in_steps_;
  bool has_dynamic_group_ = false;
};

struct Addend {
  std::shared_ptr<ColvarHandle> handle;
  double coefficient;

  bool operator==(const Addend &other) const
  {
    return handle == other.handle && coefficient == other.coefficient;
  }
};

// What a compute stands for. No handle comes twice.
using Combination = std::vector<Addend>;

} // namespace gpucoord
