// What a bias adds to a rank's messages and memory, with the same atoms on each rank. Run it on a
// cubic number of ranks, with the plugin's path as its argument if the package is not built in.
#include "support/traffic.h"

#include "comm.h"
#include "input.h"
#include "lammps.h"

#include <malloc.h>

#include <cmath>
#include <iostream>
#include <sstream>

namespace {

constexpr int cells_a_rank = 10; // Along each edge.
constexpr int atoms_a_rank = 4 * cells_a_rank * cells_a_rank * cells_a_rank;
constexpr int steps = 20;

struct Cost {
  traffic::Counts sent;
  double heap;
};

double heap_in_use()
{
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

class Copper {
public:
  explicit Copper(const char *plugin) : lmp_(switches_, MPI_COMM_WORLD)
  {
    if (plugin != nullptr) run(std::string("plugin load ") + plugin);
    const long cells = cells_a_rank * std::lround(std::cbrt(ranks()));
    run(fmt::format(
        "units metal; atom_style molecular; lattice fcc 3.7; region cube block 0 {0} 0 {0} 0 {0};"
        "create_box 1 cube; create_atoms 1 box; mass 1 63.5; pair_style lj/cut 3.5;"
        "pair_coeff 1 1 0.4 2.33; variable cell atom 1+floor((id-1)/4); set group all mol v_cell;"
        "velocity all create 1600 4711 loop geom; neighbor 1 bin; neigh_modify every 10 check no;"
        "timestep 0.002; fix md all nve; run 20 post no",
        cells));
  }

  [[nodiscard]] int ranks() const { return lmp_.comm->nprocs; }
  [[nodiscard]] int rank() const { return lmp_.comm->me; }

  void run(const std::string &commands) const
  {
    std::istringstream lines(commands);
    for (std::string line; std::getline(lines, line, ';');) lmp_.input->one(line);
  }

  // Of `steps` steps, two reneighbourings included, without the start and the end of a run.
  [[nodiscard]] Cost cost() const
  {
    const auto sent_in = [&](int count) {
      return traffic::of([&] { run(fmt::format("run {} post no", count)); });
    };
    sent_in(10);
    const traffic::Counts shorter = sent_in(10);
    return {sent_in(10 + steps) - shorter, heap_in_use()};
  }

private:
  std::vector<std::string> switches_{"lmp", "-screen", "none", "-log", "none", "-nocite"};
  LAMMPS_NS::LAMMPS lmp_;
};

void report(const Copper &copper, const char *name, const std::string &variable, const Cost &plain)
{
  const double heap = heap_in_use();
  copper.run("compute c all " + variable + "; fix b all gpucoord harmonic c_c 1e-12 0");
  const Cost biased = copper.cost();
  copper.run("unfix b; uncompute c");
  const traffic::Counts sent = biased.sent - plain.sent;
  double most[] = {sent.all_reduces / steps,         sent.reduced_bytes / steps / 1e3,
                   sent.exchanges / steps,           sent.messages / steps,
                   sent.message_bytes / steps / 1e3, (biased.heap - heap) / 1e6};
  MPI_Allreduce(MPI_IN_PLACE, most, std::size(most), MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (copper.rank() != 0) return;
  std::cout << fmt::format(
      "{} ranks, {}: {:5.1f} all-reduces of {:8.2f} kB, {:3.1f} exchanges, {:5.1f} "
      "messages of {:6.1f} kB, {:5.2f} MB\n",
      copper.ranks(), name, most[0], most[1], most[2], most[3], most[4], most[5]);
}

} // namespace

int main(int argc, char **argv)
{
  MPI_Init(&argc, &argv);
  {
    const Copper copper(argc > 1 ? argv[1] : nullptr);

    const Cost plain = copper.cost();
    const std::string shell = " r0 3.2 cutoff 6";
    const std::string atoms = std::to_string(atoms_a_rank * copper.ranks());
    const std::pair<const char *, std::string> variables[] = {
        {"ion", "gpucoord ids1 1 group all r0 3.15 nn 12 cutoff 5"},
        {"shell", "gpucoord" + shell},
        {"by ID", "gpucoord ids1 1-" + atoms + shell},
        {"morethan", "gpucoord" + shell + " reduce morethan 12 6 12"},
        {"q6", "gpucoord/steinhardt r0 3 nn 12 cutoff 3.6"},

        {"molecules", "gpucoord center group1 per molecule" + shell}};
    for (const auto &[name, variable] : variables) report(copper, name, variable, plain);
    copper.run("compute n all gpucoord r0 2.6 cutoff 3");
    report(copper, "cluster", "gpucoord/cluster cutoff 3 of c_n", plain);
  }
  MPI_Finalize();
  return 0;
}
