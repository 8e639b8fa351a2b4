#include "colvars/pair_sums.h"

#include "colvarcomp.h"

#include <set>

namespace gpucoord {

std::string costly_sum(const std::string &type, const colvar::cvc &component)
{
  if (type == "distanceInv" || type == "distancePairs") {
    const std::size_t pairs = component.atom_groups[0]->size() * component.atom_groups[1]->size();
    if (pairs <= 1) return "";
    return "it goes through " + std::to_string(pairs) + " pairs, and only coordination numbers " +
           "are taken over";
  }
  if (type == "alpha")
    return "it sums over a helix's hydrogen bonds, and only coordination numbers are taken over";

  // Their cost grows no faster than their atoms, or is that of the components that they hold.
  static const std::set<std::string> cheap = {"alchFLambda",
                                              "alchLambda",
                                              "angle",
                                              "aspath",
                                              "aspathCV",
                                              "azpath",
                                              "azpathCV",
                                              "cartesian",
                                              "customColvar",
                                              "dihedral",
                                              "dihedralPC",
                                              "dipoleAngle",
                                              "dipoleMagnitude",
                                              "distance",
                                              "distanceDir",
                                              "distanceVec",
                                              "distanceXY",
                                              "distanceZ",
                                              "eigenvector",
                                              "eulerPhi",
                                              "eulerPsi",
                                              "eulerTheta",
                                              "gspath",
                                              "gspathCV",
                                              "gyration",
                                              "gzpath",
                                              "gzpathCV",
                                              "hBond",
                                              "inertia",
                                              "inertiaZ",
                                              "linearCombination",
                                              "mapTotal",
                                              "neuralNetwork",
                                              "orientation",
                                              "orientationAngle",
                                              "orientationProj",
                                              "polarPhi",
                                              "polarTheta",
                                              "rmsd",
                                              "spinAngle",
                                              "tilt",
                                              "torchANN"};
  return cheap.count(type) != 0 ? "" : "this package doesn't know it, and it may sum over pairs";
}

} // namespace gpucoord
