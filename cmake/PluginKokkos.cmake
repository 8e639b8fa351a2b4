# Compiles the files that include Kokkos as that LAMMPS compiled its own KOKKOS files, since views
# differ with the back end, the precision and the layout.
set(database "${LAMMPS_BUILD_DIR}/compile_commands.json")
if(NOT EXISTS "${database}")
  message(FATAL_ERROR "A plugin for a LAMMPS with KOKKOS needs its compiler flags. This records them, "
                      "and rebuilds nothing:\n  cmake -D CMAKE_EXPORT_COMPILE_COMMANDS=on ${LAMMPS_BUILD_DIR}")
endif()
file(STRINGS "${database}" line REGEX "\"command\":.*/KOKKOS/atom_kokkos.cpp" LIMIT_COUNT 1)
string(REGEX REPLACE ",$" "" line "${line}")
string(JSON command GET "{${line}}" command)
string(REGEX REPLACE " -o .*" "" command "${command}")
separate_arguments(command UNIX_COMMAND "${command}")
if(LMP_Kokkos_ENABLE_CUDA AND NOT LMP_CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$|clang")
  # Kokkos then swaps the compiler in a launcher, which the record doesn't show.
  list(POP_FRONT command compiler)
  list(PREPEND command "${lammps_tree}/lib/kokkos/bin/nvcc_wrapper" -ccbin "${compiler}")
endif()

gpucoord_kokkos_options(options "${LMP_Kokkos_ENABLE_CUDA}" "${LMP_CMAKE_CXX_COMPILER}")
list(TRANSFORM GPUCOORD_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
file(GLOB_RECURSE headers "${GPUCOORD_SOURCE_DIR}/*.h")
foreach(source IN LISTS GPUCOORD_KOKKOS_SOURCES)
  get_filename_component(name "${source}" NAME_WE)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/kokkos_${name}.o")
  add_custom_command(OUTPUT "${object}"
    COMMAND ${command} ${options} ${includes} -o "${object}" -c "${source}"
    DEPENDS "${source}" ${headers} WORKING_DIRECTORY "${LAMMPS_BUILD_DIR}" VERBATIM)
  target_sources(gpucoord_styles PRIVATE "${object}")
endforeach()
if(LMP_KOKKOS_PREC)
  string(TOLOWER "${LMP_KOKKOS_PREC}" precision)
  target_compile_definitions(gpucoordplugin PRIVATE GPUCOORD_KOKKOS_PRECISION="${precision}")
endif()
