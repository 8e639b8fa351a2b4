# The settings and sources of a plugin for a LAMMPS whose build folder is gone. Its headers come from
# the installation in LAMMPS_ROOT, or else from the sources in LAMMPS_TREE.

function(gpucoord_release_of_tree result tree)
  if(NOT EXISTS "${tree}/src/version.h")
    message(FATAL_ERROR "LAMMPS_TREE (${tree}) is not a LAMMPS source tree")
  endif()
  file(STRINGS "${tree}/src/version.h" line REGEX "define LAMMPS_VERSION")
  string(REGEX REPLACE ".*\"(.*)\".*" "\\1" line "${line}")
  set(${result} "${line}" PARENT_SCOPE)
endfunction()

set(lammps_definitions LAMMPS_SMALLBIG)
if(LAMMPS_ROOT)
  # Its CMake package is read and not imported, since the paths in that of pip's LAMMPS are wrong.
  get_filename_component(prefix "${LAMMPS_ROOT}" ABSOLUTE)
  set(headers "${prefix}/include/lammps")
  unset(GPUCOORD_LAMMPS_PACKAGE CACHE) # LAMMPS_ROOT may have changed since the last search.
  find_path(GPUCOORD_LAMMPS_PACKAGE cmake/LAMMPS/LAMMPS_Targets.cmake NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
            PATHS "${prefix}" PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  if(NOT GPUCOORD_LAMMPS_PACKAGE OR NOT EXISTS "${headers}/pointers.h")
    message(FATAL_ERROR "LAMMPS_ROOT (${prefix}) lacks include/lammps/pointers.h or cmake/LAMMPS/LAMMPS_Targets.cmake. "
                        "LAMMPS installs these if it was built with -D BUILD_SHARED_LIBS=on. In its place, you can "
                        "set LAMMPS_TREE to the sources of the same release")
  endif()
  include("${GPUCOORD_LAMMPS_PACKAGE}/cmake/LAMMPS/LAMMPSConfigVersion.cmake")
  file(READ "${GPUCOORD_LAMMPS_PACKAGE}/cmake/LAMMPS/LAMMPS_Targets.cmake" targets)
  if(NOT targets MATCHES "MPI::MPI_CXX")
    message(FATAL_ERROR "The LAMMPS in ${prefix} was built without MPI, and LAMMPS doesn't install the "
                        "mpi.h that stands in for it. Set LAMMPS_BUILD_DIR to its build folder instead")
  endif()
  string(REGEX MATCH "LAMMPS_(SMALLSMALL|SMALLBIG|BIGBIG)" lammps_definitions "${targets}")

  # LAMMPS doesn't install version.h either. Its package's version is 20250204 or 2025.7.22.4.
  string(REGEX REPLACE "^(....)([0-9][0-9])([0-9][0-9])$" "\\1.\\2.\\3" date "${PACKAGE_VERSION}")
  if(date VERSION_LESS 2025.2.4 OR NOT date MATCHES "^([0-9]+)[.]0?([0-9]+)[.]0?([0-9]+)")
    message(FATAL_ERROR "USER-GPUCOORD needs LAMMPS 4Feb2025 or later, and ${prefix} has '${PACKAGE_VERSION}'")
  endif()
  set(months none Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec)
  list(GET months ${CMAKE_MATCH_2} month)
  set(release "${CMAKE_MATCH_3} ${month} ${CMAKE_MATCH_1}")
  file(CONFIGURE OUTPUT installed/version.h CONTENT "#define LAMMPS_VERSION \"${release}\"\n")
  set(lammps_includes "${headers}" "${CMAKE_CURRENT_BINARY_DIR}/installed")
else()
  gpucoord_release_of_tree(release "${LAMMPS_TREE}")
  get_filename_component(headers "${LAMMPS_TREE}/src" ABSOLUTE)
  set(lammps_includes)
endif()
message(STATUS "USER-GPUCOORD: plugin for the installed LAMMPS ${release}")

if(NOT TARGET MPI::MPI_CXX)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
set(lammps_mpi MPI::MPI_CXX)
set(lammps_standard 17)
if(CMAKE_CXX_STANDARD GREATER 17)
  set(lammps_standard ${CMAKE_CXX_STANDARD})
endif()

# Colvars and Lepton can come from any release.
set(tree "${LAMMPS_TREE}")
if(tree STREQUAL "")
  find_program(GPUCOORD_CURL curl)
  find_program(GPUCOORD_XZ xz)
  if(GPUCOORD_CURL AND GPUCOORD_XZ)
    execute_process(COMMAND "${GPUCOORD_ROOT}/tools/get-lammps" OUTPUT_VARIABLE tree OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  if(NOT tree)
    message(WARNING "LAMMPS's sources can't be downloaded, so the plugin will lack Colvars files and expressions. "
                    "Set LAMMPS_TREE to a copy of them")
  endif()
endif()
set(release_of_tree)
if(tree)
  get_filename_component(tree "${tree}" ABSOLUTE)
  gpucoord_release_of_tree(release_of_tree "${tree}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/Styles.cmake")
if(release_of_tree STREQUAL release)
  list(APPEND lammps_includes "${tree}/src" "${tree}/third_party")
else()
  list(REMOVE_ITEM GPUCOORD_STYLE_SOURCES "${GPUCOORD_SOURCE_DIR}/lammps/internals.cpp")
  list(APPEND GPUCOORD_STYLE_SOURCES "${GPUCOORD_SOURCE_DIR}/plugin/installed/internals.cpp")
endif()
if(tree)
  include("${CMAKE_CURRENT_LIST_DIR}/OwnColvars.cmake")
else()
  list(APPEND GPUCOORD_STYLE_SOURCES "${GPUCOORD_SOURCE_DIR}/plugin/installed/absent.cpp")
  set_source_files_properties("${GPUCOORD_SOURCE_DIR}/plugin/styles.cpp" PROPERTIES
                              COMPILE_DEFINITIONS GPUCOORD_WITHOUT_SOURCES)
endif()
