# The engine suite on an installed Kokkos. It is a project of its own, since a Kokkos for a GPU brings
# its own compiler. All but the Kokkos backend comes from a build that has made engine_tests
# and engine_benchmark.
cmake_minimum_required(VERSION 3.20)
project(kokkos_tests LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(GPUCOORD_BUILD_DIR "" CACHE PATH "A build folder with GPUCOORD_TESTS")
option(GPUCOORD_WERROR "Treat warnings as errors" OFF)
include("${GPUCOORD_BUILD_DIR}/gpucoord_tests/suite.cmake" OPTIONAL)
if(NOT GPUCOORD_SUITE)
  message(FATAL_ERROR "GPUCOORD_BUILD_DIR (${GPUCOORD_BUILD_DIR}) is not a build folder with GPUCOORD_TESTS")
endif()

find_package(Kokkos REQUIRED CONFIG)
find_package(GTest REQUIRED CONFIG)
get_filename_component(GPUCOORD_SOURCE_DIR ../../src/USER-GPUCOORD ABSOLUTE)
include(../../cmake/KokkosBackend.cmake)
gpucoord_kokkos_options(options "${Kokkos_ENABLE_CUDA}" "${CMAKE_CXX_COMPILER_ID}")
add_compile_options(${options} -Wall -Wextra $<$<BOOL:${GPUCOORD_WERROR}>:-Werror>)
include_directories(${GPUCOORD_INCLUDE_DIRS} ..)

add_library(kokkos_backend OBJECT ${GPUCOORD_KOKKOS_BACKEND_SOURCES})
target_link_libraries(kokkos_backend PUBLIC Kokkos::kokkos)

add_executable(kokkos_tests targets.cpp)
target_link_libraries(kokkos_tests PRIVATE kokkos_backend ${GPUCOORD_SUITE} ${GPUCOORD_ENGINE} GTest::gmock)

# Its atoms move on CUDA, so it runs only where Kokkos does too.
add_executable(kokkos_benchmark benchmark.cpp)
target_link_libraries(kokkos_benchmark PRIVATE kokkos_backend ${GPUCOORD_WORKLOADS} ${GPUCOORD_ENGINE})

# Only to be compiled, with a Kokkos that suits this LAMMPS.
set(LAMMPS_TREE "" CACHE PATH "The LAMMPS sources for the target kokkos_access")
if(LAMMPS_TREE)
  add_library(kokkos_access OBJECT "${GPUCOORD_SOURCE_DIR}/lammps/kokkos_access.cpp")
  target_include_directories(kokkos_access SYSTEM PRIVATE
                             "${LAMMPS_TREE}/src" "${LAMMPS_TREE}/src/KOKKOS" "${LAMMPS_TREE}/src/STUBS")
  target_compile_definitions(kokkos_access PRIVATE LMP_KOKKOS)
  target_link_libraries(kokkos_access PRIVATE Kokkos::kokkos)
endif()
