# The settings and sources of a plugin for the LAMMPS in LAMMPS_BUILD_DIR, from its CMake cache.
if(NOT EXISTS "${LAMMPS_BUILD_DIR}/CMakeCache.txt")
  message(FATAL_ERROR "LAMMPS_BUILD_DIR (${LAMMPS_BUILD_DIR}) is not a CMake build folder")
endif()
load_cache("${LAMMPS_BUILD_DIR}" READ_WITH_PREFIX LMP_
           CMAKE_HOME_DIRECTORY CMAKE_CXX_COMPILER CMAKE_CXX_STANDARD BUILD_MPI BUILD_SHARED_LIBS
           MPI_CXX_COMPILER LAMMPS_MACHINE LAMMPS_MEMALIGN LAMMPS_SIZES PKG_PLUGIN PKG_KOKKOS
           KOKKOS_PREC Kokkos_ENABLE_CUDA Kokkos_ENABLE_HIP Kokkos_ENABLE_SYCL
           PKG_COLVARS COLVARS_LEPTON COLVARS_DEBUG)
if(NOT LMP_PKG_PLUGIN OR NOT LMP_BUILD_SHARED_LIBS)
  message(FATAL_ERROR "A plugin needs a LAMMPS built with -D PKG_PLUGIN=on -D BUILD_SHARED_LIBS=on")
endif()
get_filename_component(lammps_tree "${LMP_CMAKE_HOME_DIRECTORY}" DIRECTORY)
string(TOUPPER "${LMP_LAMMPS_SIZES}" lammps_sizes)
set(lammps_includes "${lammps_tree}/src" "${lammps_tree}/third_party")
set(lammps_definitions LAMMPS_${lammps_sizes})
if(LMP_LAMMPS_MEMALIGN)
  list(APPEND lammps_definitions LAMMPS_MEMALIGN=${LMP_LAMMPS_MEMALIGN})
endif()

set(lammps_mpi)
if(LMP_BUILD_MPI)
  set(MPI_CXX_COMPILER "${LMP_MPI_CXX_COMPILER}" CACHE FILEPATH "")
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  set(lammps_mpi MPI::MPI_CXX)
else()
  list(APPEND lammps_includes "${lammps_tree}/src/STUBS")
endif()

set(lammps_standard 17)
if(LMP_CMAKE_CXX_STANDARD GREATER 17 OR (LMP_PKG_KOKKOS AND LMP_KOKKOS_PREC))
  set(lammps_standard 20)
endif()
if(LMP_PKG_KOKKOS)
  list(APPEND lammps_definitions LMP_KOKKOS)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Styles.cmake")
gpucoord_add_lepton("${lammps_tree}/lib/lepton")
gpucoord_add_colvars("${lammps_tree}" "${LMP_PKG_COLVARS}" "${LMP_COLVARS_LEPTON}" "${LMP_COLVARS_DEBUG}" "${LMP_BUILD_MPI}")
list(APPEND GPUCOORD_STYLE_SOURCES $<TARGET_OBJECTS:gpucoord_colvars> ${GPUCOORD_LEPTON_OBJECTS})

if(LMP_LAMMPS_MACHINE)
  set(LMP_LAMMPS_MACHINE "_${LMP_LAMMPS_MACHINE}")
endif()
set(GPUCOORD_LAMMPS_LIBRARIES gpucoord_styles "${LAMMPS_BUILD_DIR}/liblammps${LMP_LAMMPS_MACHINE}.so")
