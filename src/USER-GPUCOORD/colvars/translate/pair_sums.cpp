#include "colvars/translate/pair_sums.h"

#include "core/failure.h"
#include "input/expression.h"

#include "colvarcomp.h"
#include "utils.h"

#include <algorithm>

namespace gpucoord {

Colvar to_colvar(const CoordNum &sum)
try {
  const CoordNum::Form &form = sum.form;
  Sides sides;
  for (int s = 0; s < (form.kind == CoordNum::Kind::one_group ? 1 : 2); ++s) {
    SitePart &part = sides.side[s].emplace_back();
    part.ids = sum.ids[s];
    if (part.ids.empty()) {
      part.kind = SitePart::Kind::point;
      part.point = form.dummy;
    } else if (s == 1 ? form.is_centred : form.kind == CoordNum::Kind::two_centres) {
      part.kind = SitePart::Kind::centre;
      part.instance = s; // Two groups have two centres, even if their atoms are the same.
    }
  }
  if (form.kind == CoordNum::Kind::inverse_distance) {
    const std::string power = "1/r2^" + std::to_string(form.n / 2);
    return coordination_of(sides,
                           Switch::of_square(formula_of(power, names_of_distance()), no_cutoff));
  }
  Switch function;
  function.shape.n = form.n;
  function.shape.m = form.m;
  if (form.has_cutoff3)
    function.metric = {1 / form.r0.x, 1 / form.r0.y, 1 / form.r0.z};
  else
    function.r0 = form.r0.x;
  if (form.tolerance != 0) function.cut(function.cutoff_for(form.tolerance), true);
  return coordination_of(sides, function);
} catch (const Failure &) {
  throw Obstacle("its tolerance is too close to 1");
}

std::string costly_sum(const std::string &type, const colvar::cvc &component)
{
  const std::string limit = ", which we don't take over";
  if (type == "distancePairs") {
    const std::size_t pairs = component.atom_groups[0]->size() * component.atom_groups[1]->size();
    return pairs > 1 ? "it goes through " + std::to_string(pairs) + " pairs" + limit : "";
  }
  if (type == "alpha") return "it sums over a helix's hydrogen bonds" + limit;

  // Their cost grows no faster than their atoms, or is that of the components that they hold.
  static const std::vector<std::string> cheap = LAMMPS_NS::utils::split_words(
      "alchFLambda alchLambda angle aspath aspathCV azpath azpathCV cartesian customColvar "
      "dihedral dihedralPC dipoleAngle dipoleMagnitude distance distanceDir distanceVec distanceXY "
      "distanceZ eigenvector eulerPhi eulerPsi eulerTheta gspath gspathCV gyration gzpath gzpathCV "
      "inertia inertiaZ linearCombination mapTotal neuralNetwork orientation "
      "orientationAngle orientationProj polarPhi polarTheta rmsd spinAngle tilt torchANN");
  if (std::count(cheap.begin(), cheap.end(), type) != 0) return "";
  return "this package doesn't know it, and it may sum over pairs";
}

} // namespace gpucoord
