// Where the neighbours of a site lie in a perfect crystal: from a lattice's name, or a PDB file.
#pragma once

#include "ops/environment.h"

#include <istream>

namespace gpucoord {

// One reference for each kind of site in sc, bcc, fcc, hcp or diamond. Each has the nearest
// neighbours, and that of bcc the second nearest too. hcp takes a and c, and has a along x and c
// along z; the others take the cubic cell's edge.
std::vector<Reference> lattice_environments(const std::string &name,
                                            const std::vector<double> &constants);

// The distance of the furthest neighbour in any of them.
double furthest_point(const std::vector<Reference> &references);

struct PdbPoint {
  Vec3d position; // As it is written.
  std::string name;
  std::string serial;
  std::string occupancy; // Empty if the line ends before it.
};

// What to do about atoms that follow an END or ENDMDL.
enum class LaterModels : std::uint8_t { reject, ignore };

// The ATOM and HETATM records, of which there is at least one.
std::vector<PdbPoint> read_pdb_points(std::istream &text, const std::string &file,
                                      LaterModels later = LaterModels::reject);
std::vector<PdbPoint> read_pdb_points(const std::string &file,
                                      LaterModels later = LaterModels::reject);

} // namespace gpucoord
