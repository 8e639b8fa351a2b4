# The settings and sources of a plugin for the LAMMPS installed in LAMMPS_ROOT.
# Its CMake package is read and not imported, since the paths in that of pip's LAMMPS are wrong.
get_filename_component(prefix "${LAMMPS_ROOT}" ABSOLUTE)
set(headers "${prefix}/include/lammps")
unset(GPUCOORD_LAMMPS_PACKAGE CACHE) # LAMMPS_ROOT may have changed since the last search.
find_path(GPUCOORD_LAMMPS_PACKAGE cmake/LAMMPS/LAMMPS_Targets.cmake NO_DEFAULT_PATH
          PATHS "${prefix}" PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
if(NOT GPUCOORD_LAMMPS_PACKAGE OR NOT EXISTS "${headers}/pointers.h")
  message(FATAL_ERROR "LAMMPS_ROOT (${prefix}) lacks include/lammps/pointers.h or cmake/LAMMPS/LAMMPS_Targets.cmake. "
                      "LAMMPS installs these if it was built with -D BUILD_SHARED_LIBS=on")
endif()
include("${GPUCOORD_LAMMPS_PACKAGE}/cmake/LAMMPS/LAMMPSConfigVersion.cmake")
file(READ "${GPUCOORD_LAMMPS_PACKAGE}/cmake/LAMMPS/LAMMPS_Targets.cmake" targets)

if(NOT targets MATCHES "MPI::MPI_CXX")
  message(FATAL_ERROR "The LAMMPS in ${prefix} was built without MPI, and LAMMPS doesn't install the "
                      "mpi.h that stands in for it. Set LAMMPS_BUILD_DIR to its build folder instead")
endif()
if(NOT TARGET MPI::MPI_CXX)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

# LAMMPS doesn't install version.h either. Its package's version is 20250204 or 2025.7.22.4.
string(REGEX REPLACE "^(....)([0-9][0-9])([0-9][0-9])$" "\\1.\\2.\\3" date "${PACKAGE_VERSION}")
if(date VERSION_LESS 2025.2.4 OR NOT date MATCHES "^([0-9]+)[.]0?([0-9]+)[.]0?([0-9]+)")
  message(FATAL_ERROR "USER-GPUCOORD needs LAMMPS 4Feb2025 or later, and ${prefix} has '${PACKAGE_VERSION}'")
endif()
set(months none Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec)
list(GET months ${CMAKE_MATCH_2} month)
set(release "${CMAKE_MATCH_3} ${month} ${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT installed/version.h CONTENT "#define LAMMPS_VERSION \"${release}\"\n")
message(STATUS "USER-GPUCOORD: plugin for the installed LAMMPS ${release}")

set(lammps_includes "${headers}" "${CMAKE_CURRENT_BINARY_DIR}/installed")
string(REGEX MATCH "LAMMPS_(SMALLSMALL|SMALLBIG|BIGBIG)" lammps_definitions "${targets}")
list(APPEND lammps_definitions GPUCOORD_INSTALLED_LAMMPS)
set(lammps_mpi MPI::MPI_CXX)
set(lammps_standard 17)
if(CMAKE_CXX_STANDARD GREATER 17)
  set(lammps_standard ${CMAKE_CXX_STANDARD})
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Styles.cmake")
list(REMOVE_ITEM GPUCOORD_STYLE_SOURCES "${GPUCOORD_SOURCE_DIR}/lammps/internals.cpp")
list(APPEND GPUCOORD_STYLE_SOURCES "${GPUCOORD_SOURCE_DIR}/plugin/installed/absent.cpp")
