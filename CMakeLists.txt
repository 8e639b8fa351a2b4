# Builds the engines on their own and, given LAMMPS_BUILD_DIR, LAMMPS_ROOT or LAMMPS_TREE, the plugin for that LAMMPS.
# To build the package into LAMMPS instead, see cmake/USER-GPUCOORD.cmake.
cmake_minimum_required(VERSION 3.20)
project(USER-GPUCOORD VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(LAMMPS_BUILD_DIR "" CACHE PATH "The CMake build folder of the LAMMPS to make a plugin for")
set(LAMMPS_ROOT "" CACHE PATH "The folder of an installed LAMMPS to make a plugin for")
set(LAMMPS_TREE "" CACHE STRING "LAMMPS's sources, for what an installed LAMMPS lacks; empty to download them, or OFF")
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()
if(LAMMPS_BUILD_DIR AND LAMMPS_ROOT)
  message(FATAL_ERROR "A plugin is for one LAMMPS: set LAMMPS_BUILD_DIR or LAMMPS_ROOT, not both")
endif()

include(cmake/Languages.cmake)
find_package(OpenMP COMPONENTS CXX)
option(BUILD_OMP "Thread the CPU engine with OpenMP" ${OpenMP_CXX_FOUND})
include(cmake/Engine.cmake)
include(GNUInstallDirs)

if(LAMMPS_BUILD_DIR OR LAMMPS_ROOT OR LAMMPS_TREE)
  include(cmake/Plugin.cmake)
endif()
if(SKBUILD)
  return()
endif()

if(GPUCOORD_TESTS)
  include(unittest/Tests.cmake)
endif()

# With these installed, share/user-gpucoord/cmake/USER-GPUCOORD.cmake builds the package into any LAMMPS.
install(DIRECTORY cmake doc examples src DESTINATION "${CMAKE_INSTALL_DATADIR}/user-gpucoord" USE_SOURCE_PERMISSIONS)
install(PROGRAMS tools/add-to-lammps DESTINATION "${CMAKE_INSTALL_DATADIR}/user-gpucoord/tools")
install(PROGRAMS python/user_gpucoord/reweight.py TYPE BIN RENAME gpucoord-reweight)
install(PROGRAMS tools/build-plumed TYPE BIN RENAME gpucoord-build-plumed)
install(FILES CHANGELOG.md CITATION.cff LICENSE README.md DESTINATION "${CMAKE_INSTALL_DATADIR}/user-gpucoord")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME "user-gpucoord-${PROJECT_VERSION}")
# Builds, caches and hidden folders other than .ci.
string(REGEX REPLACE "[][.+*?^$()|]" "\\\\\\0" source_pattern "${CMAKE_CURRENT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(build[^/]*|[.][^/][^/][^/]+)/" "/__pycache__/" "/_CPack_Packages/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
