#include "lammps/simulation.h"

#include "core/failure.h"
#include "support/random_cases.h"

#include "atom.h"
#include "comm.h"
#include "compute.h"
#include "domain.h"
#include "group.h"
#include "input.h"
#include "modify.h"
#include "variable.h"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <sstream>

namespace lammps_test {

using namespace LAMMPS_NS;

bool Options::kokkos() const { return std::count(lammps.begin(), lammps.end(), "-k") != 0; }

Options &options()
{
  static Options all;
  return all;
}

int rank()
{
  int number = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &number);
  return number;
}

int rank_count()
{
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

std::string write_file(const std::string &name, const std::string &text)
{
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank() == 0) std::ofstream(scratch_file(name)) << text;
  MPI_Barrier(MPI_COMM_WORLD);
  return scratch_file(name);
}

std::string Fluid::script() const
{
  // Off the lattice a little, or nearest images would tie.
  oracle::Dice dice(1);
  std::string atoms;
  const bool flat = cells[2] == 0;
  for (int k = 0; k < 4 * cells[0] * cells[1] * (flat ? 1 : cells[2]); ++k) {
    const int cell = k / 4;
    const int site[3] = {2 * (cell % cells[0]) + k % 2,
                         2 * (cell / cells[0] % cells[1]) + k / 2 % 2,
                         2 * (cell / cells[0] / cells[1]) + (k + k / 2) % 2};
    if (flat && site[2] != 0) continue;
    atoms += "; create_atoms 1 single";
    for (int axis = 0; axis < 3; ++axis)
      atoms +=
          fmt::format(" {}", flat && axis == 2 ? 0 : site[axis] / 2.0 + dice.between(0.08, 0.12));
    atoms += " remap yes";
  }
  const bool molecular = atom_style == "molecular";
  return "units real; atom_style " + atom_style + "; atom_modify map array;" + before_box +
         "; lattice custom 4.25 basis 0 0 0; region cell " + region + "; create_box 3 cell " +
         (molecular ? "bond/types 1 extra/bond/per/atom 2 extra/special/per/atom 8" : "") + atoms +
         "; mass 1 10; mass 2 16; mass 3 25; variable kind atom 1+(id%7>2)+(id%7>5); set group all "
         "type v_kind;" +
         (molecular ? "variable chain atom floor(id/4)%9; set group all mol v_chain;" : "") + pair +
         ";" + after_atoms +
         "; group A type 1 3; group B type 2 3; group few id 1:5; group ion id 3; group nobody "
         "empty; neighbor 1.0 bin;"
         "velocity all create 600 4928459 loop geom; timestep 4; thermo 10";
}

Simulation::Simulation(MPI_Comm world, bool with_switches)
{
  static int made = 0;
  log_file_ = scratch_file("log" + std::to_string(++made) + "." + std::to_string(rank()));
  std::vector<std::string> words = {"lmp",  "-screen", "none", "-echo",
                                    "none", "-nocite", "-log", log_file_};
  if (with_switches) words.insert(words.end(), options().lammps.begin(), options().lammps.end());
  lmp_ = std::make_unique<LAMMPS>(words, world);
  run("");
}

void Simulation::run(const std::string &commands) const
{
  std::istringstream lines(commands);
  std::string line;
  do {
    // Some versions forget their plugins at each "clear".
    if (!options().plugin.empty() && lmp_->modify->fix_map->count("gpucoord") == 0)
      lmp_->input->one("plugin load " + options().plugin);
    if (!line.empty()) lmp_->input->one(line);
  } while (std::getline(lines, line, ';'));
}

std::string Simulation::error_of(const std::string &commands) const
{
  try {
    run(commands);
  } catch (const std::exception &error) {
    return error.what();
  }
  return "";
}

long Simulation::failure_points_in(const std::string &commands) const
{
  constexpr long plenty = 1000000;
  gpucoord::inject_failure(plenty);
  run(commands);
  return plenty - gpucoord::inject_failure(-1);
}

std::string Simulation::keywords() const
{
  // A plain run beside those under KOKKOS has no Kokkos backend.
  const bool is_plain = options().kokkos() && lmp_->kokkos == nullptr;
  return is_plain && options().keywords == "device kokkos" ? "" : options().keywords;
}

void Simulation::compute(const std::string &id, const std::string &definition) const
{
  const bool coordination = oracle::split(definition)[1] == "gpucoord";
  std::string for_distance;
  for (const char *device : {"device gpu", "device kokkos"})
    if (keywords().find(device) != std::string::npos) for_distance = device;
  run("compute " + id + " " + definition + " " + (coordination ? keywords() : for_distance));
}

double Simulation::value(const std::string &formula) const
{
  lmp_->modify->clearstep_compute();
  return lmp_->input->variable->compute_equal(formula);
}

std::string Simulation::log() const
{
  std::string text;
  if (lmp_->logfile != nullptr) {
    EXPECT_EQ(fflush(lmp_->logfile), 0);
    std::getline(std::ifstream(log_file_), text, '\0');
  }
  auto size = static_cast<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, lmp_->world);
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, 0, lmp_->world);
  return text;
}

std::vector<double> Simulation::gather(double *const *per_atom, int columns) const
{
  std::vector<double> mine;
  for (int i = 0; i < lmp_->atom->nlocal; ++i)
    mine.insert(mine.end(), per_atom[i], per_atom[i] + columns);
  auto size = static_cast<int>(mine.size());
  std::vector<int> sizes(lmp_->comm->nprocs);
  std::vector<int> starts(sizes.size() + 1);
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, lmp_->world);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  std::vector<double> all(starts.back());
  MPI_Allgatherv(mine.data(), size, MPI_DOUBLE, all.data(), sizes.data(), starts.data(), MPI_DOUBLE,
                 lmp_->world);
  return all;
}

oracle::System Simulation::system() const
{
  const Domain &d = *lmp_->domain;
  const double tilt = d.triclinic;
  oracle::System system{
      {d.boxlo[0], d.boxlo[1], d.boxlo[2]},
      {{{d.xprd, 0, 0}, {tilt * d.xy, d.yprd, 0}, {tilt * d.xz, tilt * d.yz, d.zprd}}},
      {d.xperiodic != 0, d.yperiodic != 0, d.zperiodic != 0 && d.dimension == 3},
      {},
      {}};
  for (int g = 0; g < 32; ++g)
    if (lmp_->group->names[g] != nullptr)
      system.group_bit[lmp_->group->names[g]] = lmp_->group->bitmask[g];

  constexpr int columns = 10;
  const Atom &atom = *lmp_->atom;
  std::vector<std::array<double, columns>> rows(atom.nlocal);
  std::vector<double *> pointers;
  for (int i = 0; i < atom.nlocal; ++i) {
    const auto image = [&](int shift) {
      return static_cast<double>((atom.image[i] >> shift & IMGMASK) - IMGMAX);
    };
    rows[i] = {static_cast<double>(atom.tag[i]),
               atom.x[i][0],
               atom.x[i][1],
               atom.x[i][2],
               image(0),
               image(IMGBITS),
               image(IMG2BITS),
               static_cast<double>(atom.mask[i]),
               static_cast<double>(atom.molecule != nullptr ? atom.molecule[i] : 0),
               atom.rmass != nullptr ? atom.rmass[i] : atom.mass[atom.type[i]]};
    pointers.push_back(rows[i].data());
  }
  const std::vector<double> all = gather(pointers.data(), columns);
  for (std::size_t at = 0; at < all.size(); at += columns) {
    const auto whole = [&](int k) { return static_cast<int>(all[at + k]); };
    system.atoms.push_back({whole(0),
                            {all[at + 1], all[at + 2], all[at + 3]},
                            {whole(4), whole(5), whole(6)},
                            whole(7),
                            whole(8),
                            all[at + 9]});
  }
  return system;
}

testing::AssertionResult Simulation::output_agrees(const std::string &id,
                                                   const std::string &definition) const
{
  Compute &compute = *lmp_->modify->get_compute_by_id(id);
  const oracle::System now = system();
  oracle::Answer got;
  got.value = compute.compute_scalar();
  compute.compute_peratom();
  const int columns = compute.size_peratom_cols;
  const std::vector<double> all = gather(compute.array_atom, columns);
  for (std::size_t at = 0; at < all.size(); at += columns) {
    got.gradient.push_back({all[at], all[at + 1], all[at + 2]});
    if (columns > 3) got.counts.push_back(all[at + 3]);
  }
  if (lmp_->comm->me != 0) return testing::AssertionSuccess();
  const oracle::Answer want = oracle::evaluate(now, definition);
  got.virial = want.virial;
  return agrees(got, want, options().tolerance) << " in the output of " << definition;
}

} // namespace lammps_test
