# The sources that see LAMMPS's headers. Those that see Kokkos's need flags of their own.
include("${CMAKE_CURRENT_LIST_DIR}/KokkosBackend.cmake")
set(GPUCOORD_KOKKOS_SOURCES "${GPUCOORD_SOURCE_DIR}/lammps/kokkos_access.cpp")
file(GLOB GPUCOORD_STYLE_SOURCES CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/*.cpp" "${GPUCOORD_SOURCE_DIR}/lammps/*.cpp")
list(REMOVE_ITEM GPUCOORD_STYLE_SOURCES ${GPUCOORD_KOKKOS_SOURCES})
string(TOUPPER "${GPUCOORD_KOKKOS_BACKEND}" gpucoord_kokkos_wish)
if(gpucoord_kokkos_wish STREQUAL "AUTO")
  set(gpucoord_kokkos_wish OFF)
  foreach(prefix "" LMP_) # In LAMMPS's own build, or in that of a plugin's LAMMPS.
    if(${prefix}PKG_KOKKOS AND (${prefix}Kokkos_ENABLE_HIP OR ${prefix}Kokkos_ENABLE_SYCL OR
                                (${prefix}Kokkos_ENABLE_CUDA AND NOT GPUCOORD_HAS_CUDA)))
      set(gpucoord_kokkos_wish ON)
    endif()
  endforeach()
endif()
if(NOT gpucoord_kokkos_wish)
  list(APPEND GPUCOORD_STYLE_SOURCES "${GPUCOORD_SOURCE_DIR}/graph/backends/no_kokkos.cpp")
elseif(PKG_KOKKOS OR LMP_PKG_KOKKOS)
  list(APPEND GPUCOORD_KOKKOS_SOURCES ${GPUCOORD_KOKKOS_BACKEND_SOURCES})
else()
  message(FATAL_ERROR "GPUCOORD_KOKKOS_BACKEND needs a LAMMPS with -D PKG_KOKKOS=on")
endif()

# Defines GPUCOORD_LEPTON_OBJECTS. LAMMPS ships Lepton's sources but may not have compiled them, so
# we do, in a namespace that can't clash with its copy.
function(gpucoord_add_lepton folder)
  file(GLOB sources "${folder}/src/[^.]*.cpp")
  if(NOT sources)
    message(FATAL_ERROR "USER-GPUCOORD needs LAMMPS's sources of Lepton, but ${folder} has none")
  endif()
  add_library(gpucoord_lepton OBJECT ${sources})
  add_library(gpucoord_expressions OBJECT "${GPUCOORD_SOURCE_DIR}/input/lepton/parse.cpp")
  foreach(target gpucoord_lepton gpucoord_expressions)
    gpucoord_configure(${target})
    target_include_directories(${target} SYSTEM PRIVATE "${folder}/include")
    target_compile_definitions(${target} PRIVATE Lepton=gpucoord_lepton)
  endforeach()
  target_compile_options(gpucoord_lepton PRIVATE -w -O1) # It runs no loop over pairs.
  set(GPUCOORD_LEPTON_OBJECTS $<TARGET_OBJECTS:gpucoord_lepton> $<TARGET_OBJECTS:gpucoord_expressions> PARENT_SCOPE)
endfunction()

# Defines the objects gpucoord_colvars. The last four arguments are LAMMPS's options, on which the
# layout of Colvars' classes depends.
function(gpucoord_add_colvars tree has_package has_lepton has_debug has_mpi)
  set(sources "${GPUCOORD_SOURCE_DIR}/lammps/colvars/absent.cpp")
  if(has_package)
    file(GLOB sources CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/colvars/*/*.cpp"
         "${GPUCOORD_SOURCE_DIR}/lammps/colvars/*.cpp")
    list(FILTER sources EXCLUDE REGEX "/absent[.]cpp$")
  endif()
  add_library(gpucoord_colvars OBJECT ${sources})
  set(GPUCOORD_SANITIZE OFF) # Only the Python tests run these files, and they use another build.
  gpucoord_configure(gpucoord_colvars)
  gpucoord_see_lammps(gpucoord_colvars)
  target_include_directories(gpucoord_colvars SYSTEM PRIVATE
                             "${tree}/lib/colvars" "${tree}/src/COLVARS" "${tree}/lib/lepton/include")
  target_compile_definitions(gpucoord_colvars PRIVATE COLVARS_LAMMPS $<$<BOOL:${has_lepton}>:LEPTON>
                             $<$<BOOL:${has_debug}>:COLVARS_DEBUG> $<$<BOOL:${has_mpi}>:COLVARS_MPI>)
endfunction()
