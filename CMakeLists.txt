# Builds the engines on their own and, given LAMMPS_BUILD_DIR, the plugin for that LAMMPS.
# To build the package into LAMMPS instead, see cmake/USER-GPUCOORD.cmake.
cmake_minimum_required(VERSION 3.20)
project(USER-GPUCOORD VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(LAMMPS_BUILD_DIR "" CACHE PATH "The CMake build folder of the LAMMPS to make a plugin for")

include(cmake/Languages.cmake)
find_package(OpenMP COMPONENTS CXX)
option(BUILD_OMP "Thread the CPU engine with OpenMP" ${OpenMP_CXX_FOUND})
include(cmake/Engine.cmake)

if(GPUCOORD_TESTS)
  include(unittest/Tests.cmake)
endif()
