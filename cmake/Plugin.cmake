# The plugin, for the LAMMPS in LAMMPS_BUILD_DIR or else the one installed in LAMMPS_ROOT.

# For targets of ours that include LAMMPS's headers. Either file below sets these variables.
function(gpucoord_see_lammps target)
  target_include_directories(${target} SYSTEM PRIVATE ${lammps_includes})
  target_compile_definitions(${target} PRIVATE ${lammps_definitions})
  target_link_libraries(${target} PRIVATE ${lammps_mpi})
  set_target_properties(${target} PROPERTIES CXX_STANDARD ${lammps_standard})
endfunction()

if(LAMMPS_BUILD_DIR)
  include("${CMAKE_CURRENT_LIST_DIR}/BuiltLammps.cmake")
else()
  include("${CMAKE_CURRENT_LIST_DIR}/InstalledLammps.cmake")
endif()

add_library(gpucoord_styles SHARED ${GPUCOORD_STYLE_SOURCES} "${GPUCOORD_SOURCE_DIR}/plugin/styles.cpp"
            ${GPUCOORD_ENGINE_OBJECTS})
add_library(gpucoordplugin MODULE "${GPUCOORD_SOURCE_DIR}/plugin/loader.cpp")
foreach(target gpucoord_styles gpucoordplugin)
  gpucoord_configure(${target})
  gpucoord_see_lammps(${target})
endforeach()
target_link_libraries(gpucoord_styles PRIVATE ${GPUCOORD_ENGINE_LIBRARIES})
target_link_libraries(gpucoordplugin PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gpucoord_styles PROPERTIES LINKER_LANGUAGE CXX)
set_target_properties(gpucoordplugin PROPERTIES PREFIX "")
add_dependencies(gpucoordplugin gpucoord_styles)
if(LMP_PKG_KOKKOS)
  include("${CMAKE_CURRENT_LIST_DIR}/PluginKokkos.cmake")
endif()

set(destination "${CMAKE_INSTALL_LIBDIR}/lammps/plugins")
if(SKBUILD)
  set(destination user_gpucoord/plugins)
endif()
install(TARGETS gpucoord_styles gpucoordplugin LIBRARY DESTINATION "${destination}")
