# Adds USER-GPUCOORD to LAMMPS's own build, with no edit to its tree:
#
#   cmake -S lammps/cmake -B build -D CMAKE_PROJECT_lammps_INCLUDE=/path/to/this/file
#
# CMake runs this right after LAMMPS's project(), before it has any targets.
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "USER-GPUCOORD needs CMake 3.20 or later")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/Languages.cmake")

include("${CMAKE_CURRENT_SOURCE_DIR}/Modules/StyleHeaderUtils.cmake")
RegisterStyles("${GPUCOORD_SOURCE_DIR}")

# LAMMPS includes style headers by bare name. Forwarding them from a folder that it already searches
# leaves its compiler flags alone, so an existing build isn't compiled again.
file(GLOB gpucoord_headers RELATIVE "${GPUCOORD_SOURCE_DIR}" "${GPUCOORD_SOURCE_DIR}/*.h")
foreach(header IN LISTS gpucoord_headers)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/styles/${header}"
       CONTENT "#include \"@GPUCOORD_SOURCE_DIR@/@header@\"\n" @ONLY)
endforeach()

cmake_language(DEFER CALL include "${GPUCOORD_ROOT}/cmake/InTree.cmake")
