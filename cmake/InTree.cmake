# The part of USER-GPUCOORD.cmake that waits until LAMMPS has defined its targets.
include("${CMAKE_CURRENT_LIST_DIR}/Engine.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Styles.cmake")

# For targets of ours that include LAMMPS's headers.
function(gpucoord_see_lammps target)
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:lammps,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:lammps,COMPILE_DEFINITIONS>)
endfunction()

add_library(gpucoord_styles OBJECT ${GPUCOORD_STYLE_SOURCES})
gpucoord_configure(gpucoord_styles)
gpucoord_see_lammps(gpucoord_styles)

gpucoord_add_lepton("${LAMMPS_LIB_SOURCE_DIR}/lepton")
gpucoord_add_colvars("${LAMMPS_DIR}" "${PKG_COLVARS}" "${COLVARS_LEPTON}" "${COLVARS_DEBUG}" "${BUILD_MPI}")

target_sources(lammps PRIVATE $<TARGET_OBJECTS:gpucoord_styles> $<TARGET_OBJECTS:gpucoord_colvars>
               ${GPUCOORD_LEPTON_OBJECTS} ${GPUCOORD_ENGINE_OBJECTS})
target_link_libraries(lammps PRIVATE ${GPUCOORD_ENGINE_LIBRARIES})
set_target_properties(lammps lmp PROPERTIES LINKER_LANGUAGE CXX)

if(PKG_KOKKOS)
  # Inside LAMMPS's target, whose precision and layout are private to it.
  target_sources(lammps PRIVATE ${GPUCOORD_KOKKOS_SOURCES})
  gpucoord_kokkos_options(gpucoord_options "${Kokkos_ENABLE_CUDA}" "${CMAKE_CXX_COMPILER_ID}")
  set_source_files_properties(${GPUCOORD_KOKKOS_SOURCES} PROPERTIES
                              INCLUDE_DIRECTORIES "${GPUCOORD_INCLUDE_DIRS}" COMPILE_OPTIONS "${gpucoord_options}")
endif()

if(GPUCOORD_SANITIZE)
  message(FATAL_ERROR "GPUCOORD_SANITIZE applies to the plugin build")
endif()
if(GPUCOORD_TESTS)
  set(GPUCOORD_LAMMPS_LIBRARIES lammps)
  include("${GPUCOORD_ROOT}/unittest/Tests.cmake")
endif()
