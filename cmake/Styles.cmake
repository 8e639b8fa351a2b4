# The sources that see LAMMPS's headers. The one that sees Kokkos's needs flags of its own.
set(GPUCOORD_KOKKOS_SOURCE "${GPUCOORD_SOURCE_DIR}/lammps/kokkos_access.cpp")
file(GLOB GPUCOORD_STYLE_SOURCES CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/*.cpp" "${GPUCOORD_SOURCE_DIR}/lammps/*.cpp")
list(REMOVE_ITEM GPUCOORD_STYLE_SOURCES "${GPUCOORD_KOKKOS_SOURCE}")

# Defines GPUCOORD_LEPTON_OBJECTS. LAMMPS ships Lepton's sources but may not have compiled them, so
# we do, in a namespace that can't clash with its copy.
function(gpucoord_add_lepton folder)
  file(GLOB sources "${folder}/src/[^.]*.cpp")
  if(NOT sources)
    message(FATAL_ERROR "USER-GPUCOORD needs LAMMPS's sources of Lepton, but ${folder} has none")
  endif()
  add_library(gpucoord_lepton OBJECT ${sources})
  add_library(gpucoord_expressions OBJECT "${GPUCOORD_SOURCE_DIR}/input/lepton/custom_switch.cpp")
  foreach(target gpucoord_lepton gpucoord_expressions)
    gpucoord_configure(${target})
    target_include_directories(${target} SYSTEM PRIVATE "${folder}/include")
    target_compile_definitions(${target} PRIVATE Lepton=gpucoord_lepton)
  endforeach()
  target_compile_options(gpucoord_lepton PRIVATE -w -O1) # It only parses.
  set(GPUCOORD_LEPTON_OBJECTS $<TARGET_OBJECTS:gpucoord_lepton> $<TARGET_OBJECTS:gpucoord_expressions> PARENT_SCOPE)
endfunction()
