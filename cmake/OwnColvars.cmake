# Compiles the Colvars and the Lepton of the LAMMPS sources in `tree` into the plugin, since an
# installed LAMMPS has no headers for its own. `headers` are those of that LAMMPS.
set(copies "${CMAKE_CURRENT_BINARY_DIR}/own_colvars")
foreach(name math_eigen_impl.h random_park.h)
  configure_file("${tree}/src/${name}" "${copies}/${name}" COPYONLY)
endforeach()

# Since 2025, LAMMPS's function for the nearest image also takes its caller's place.
file(READ "${tree}/src/COLVARS/colvarproxy_lammps.cpp" proxy)
file(STRINGS "${headers}/domain.h" takes_place REGEX "minimum_image_big[(]const std::string")
string(REGEX REPLACE "minimum_image_big[(]FLERR," "minimum_image_big(" proxy "${proxy}")
if(takes_place)
  string(REPLACE "minimum_image_big(" "minimum_image_big(FLERR," proxy "${proxy}")
endif()
file(WRITE "${copies}/proxy.in" "${proxy}")
configure_file("${copies}/proxy.in" "${copies}/colvarproxy_lammps.cpp" COPYONLY)

gpucoord_add_lepton("${tree}/lib/lepton")
gpucoord_add_colvars("${tree}" ON ON OFF ON)
file(GLOB sources "${tree}/lib/colvars/[^.]*.cpp")
add_library(gpucoord_own_colvars OBJECT ${sources} "${copies}/colvarproxy_lammps.cpp")
gpucoord_see_lammps(gpucoord_own_colvars)
# Its files share most of their headers, which take longer than their code.
set_target_properties(gpucoord_own_colvars PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
target_compile_options(gpucoord_own_colvars PRIVATE -w)
target_compile_definitions(gpucoord_own_colvars PRIVATE $<TARGET_PROPERTY:gpucoord_colvars,COMPILE_DEFINITIONS>)
foreach(target gpucoord_colvars gpucoord_own_colvars)
  target_include_directories(${target} SYSTEM PRIVATE "${copies}" "${tree}/lib/colvars" "${tree}/src/COLVARS"
                             "${tree}/lib/lepton/include")
  list(APPEND GPUCOORD_STYLE_SOURCES $<TARGET_OBJECTS:${target}>)
endforeach()
target_compile_definitions(gpucoord_colvars PRIVATE Lepton=gpucoord_lepton)
list(APPEND GPUCOORD_STYLE_SOURCES ${GPUCOORD_LEPTON_OBJECTS})
