// Besides GoogleTest's options:
//   --lammps "-k on g 1 -sf kk"   LAMMPS's switches
//   --keywords "device gpu"       appended to each compute gpucoord
//   --plugin FILE                 for a LAMMPS that doesn't have the package built in
//   --data FOLDER                 unittest/data, if the program has been moved
#include "lammps/simulation.h"

#include "data_folder.h"
#include "library.h"

#include <filesystem>
#include <iostream>

#include <unistd.h>

namespace lammps_test {
namespace {

// The first call is collective.
const std::filesystem::path &scratch_folder()
{
  static const std::filesystem::path folder = [] {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return std::filesystem::temp_directory_path() / ("gpucoord-tests-" + std::to_string(process));
  }();
  return folder;
}

bool read_options(int argc, char **argv)
{
  Options &all = options();
  all.data = GPUCOORD_TEST_DATA;
  for (int k = 1; k < argc; k += 2) {
    const std::string name = argv[k];
    if (k + 1 == argc) return false;
    if (name == "--lammps")
      all.lammps = oracle::split(argv[k + 1]);
    else if (name == "--keywords")
      all.keywords = argv[k + 1];
    else if (name == "--plugin")
      all.plugin = argv[k + 1];
    else if (name == "--data")
      all.data = argv[k + 1];
    else
      return false;
  }
  if (all.keywords.find("mixed") != std::string::npos) all.tolerance = oracle::mixed_tolerance;
  return true;
}

// For the ranks that print nothing else.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult &result) override
  {
    if (result.failed()) std::cerr << "rank " << rank() << ": " << result;
  }
};

} // namespace

std::string scratch_file(const std::string &name) { return scratch_folder() / name; }

} // namespace lammps_test

int main(int argc, char **argv)
{
  using namespace lammps_test;
  MPI_Init(&argc, &argv);
  testing::InitGoogleMock(&argc, argv);
  if (!read_options(argc, argv)) {
    std::cerr << "unknown option: see unittest/lammps/main.cpp\n";
    MPI_Finalize();
    return 2;
  }
  testing::TestEventListeners &listeners = testing::UnitTest::GetInstance()->listeners();
  if (rank() != 0) {
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }

  const std::filesystem::path &scratch = scratch_folder();
  if (rank() == 0) std::filesystem::create_directory(scratch);
  MPI_Barrier(MPI_COMM_WORLD);

  int failed = RUN_ALL_TESTS();
  if (failed != 0) std::cerr << "rank " << rank() << " saw a failure\n";
  int any_failed = 0;
  MPI_Allreduce(&failed, &any_failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (rank() == 0) std::filesystem::remove_all(scratch);
  lammps_kokkos_finalize();
  MPI_Finalize();
  return any_failed;
}
