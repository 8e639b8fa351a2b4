# The sources that see LAMMPS's headers. The one that sees Kokkos's needs flags of its own.
set(GPUCOORD_KOKKOS_SOURCE "${GPUCOORD_SOURCE_DIR}/lammps/kokkos_access.cpp")
file(GLOB GPUCOORD_STYLE_SOURCES CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/*.cpp" "${GPUCOORD_SOURCE_DIR}/lammps/*.cpp")
list(REMOVE_ITEM GPUCOORD_STYLE_SOURCES "${GPUCOORD_KOKKOS_SOURCE}")
