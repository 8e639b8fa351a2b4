#include "plumed/run/chain_probe.h"

#include "bias/md_units.h"
#include "bias/temporary_folder.h"

#include <cmath>
#include <fstream>

namespace gpucoord {

// Three atoms in a row, listed so that a chain leaves the unit box and the structure stays in it.
bool chains_in_list_order()
{
  const double positions[3][3] = {{0.2, 0, 0}, {0.5, 0, 0}, {0.8, 0, 0}};
  constexpr double centre_of_chain = -0.5 / 3; // Of 0.2, -0.2 and -0.5.

  const TemporaryFolder folder;
  const std::string file = folder.path() / "row.pdb";
  std::ofstream structure(file);
  structure << "ATOM      1  CA  ALA A   1       2.000   0.000   0.000  1.00  1.00\n"
               "ATOM      2  CA  ALA A   2       5.000   0.000   0.000  1.00  1.00\n"
               "ATOM      3  CA  ALA A   3       8.000   0.000   0.000  1.00  1.00\n";
  if (!structure.flush()) throw Failure("can't write " + file + ": set TMPDIR");

  const PlumedInstance probe;
  start_probe(probe, 3);
  probe.command("readInputLine", ("MOLINFO WHOLE " + quoted_word("STRUCTURE=" + file)).c_str());
  for (const char *line :
       {"c: CENTER ATOMS=1,3,2", "p: POSITION ATOM=c NOPBC", "BIASVALUE ARG=p.x"})
    probe.command("readInputLine", line);
  const double ones[3] = {1, 1, 1};
  const double centre = probe_bias(probe, 0, [&] {
    probe.command("setPositions", positions);
    for (const char *name : {"setMasses", "setCharges"}) probe.command(name, ones);
  });
  return std::abs(centre - centre_of_chain) < 1e-6;
}

} // namespace gpucoord
