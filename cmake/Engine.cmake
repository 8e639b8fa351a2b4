# The engines and biases, which know nothing of LAMMPS.
# Defines GPUCOORD_ENGINE_OBJECTS and GPUCOORD_ENGINE_LIBRARIES.

set(GPUCOORD_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)

# Each file ops/NAME.h ends in the list registered::NAME of its kernels, which the backends compile.
set(GPUCOORD_OPERATIONS "" CACHE STRING "Further headers with operations for USER-GPUCOORD's graph")
file(GLOB gpucoord_operations CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/ops/*.h")
if(GPUCOORD_TESTS)
  file(GLOB gpucoord_added CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/../unittest/ops/*.h")
endif()
set(gpucoord_includes)
set(gpucoord_lists)
foreach(header IN LISTS gpucoord_operations gpucoord_added GPUCOORD_OPERATIONS)
  get_filename_component(name "${header}" NAME_WE)
  file(RELATIVE_PATH header "${GPUCOORD_SOURCE_DIR}" "${header}")
  string(APPEND gpucoord_includes "#include \"${header}\"\n")
  list(APPEND gpucoord_lists registered::${name})
endforeach()
list(JOIN gpucoord_lists ", " gpucoord_lists)
set(GPUCOORD_INCLUDE_DIRS "${GPUCOORD_SOURCE_DIR}" "${CMAKE_BINARY_DIR}/gpucoord_generated")
file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/gpucoord_generated/gpucoord_operations.h" CONTENT
     "#pragma once\n${gpucoord_includes}namespace gpucoord {\nusing Operations = Joined<${gpucoord_lists}>;\n}\n")

# Each file plumed/translate/actions/NAME.cpp defines actions::NAME(), which returns its translators.
file(GLOB gpucoord_actions CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/plumed/translate/actions/*.cpp")
list(TRANSFORM gpucoord_actions REPLACE "^.*/([^/]+)[.]cpp$" "\\1")
list(JOIN gpucoord_actions "(), " gpucoord_declared)
list(JOIN gpucoord_actions ", " gpucoord_actions)
file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/gpucoord_generated/gpucoord_translators.h" CONTENT
     "#pragma once\n#include \"plumed/translate/source.h\"\nnamespace gpucoord::actions {
Translators ${gpucoord_declared}();\nconstexpr Translators (*translators[])() = {${gpucoord_actions}};\n}\n")

# The settings of every target that has sources of ours.
function(gpucoord_configure target)
  target_include_directories(${target} PRIVATE ${GPUCOORD_INCLUDE_DIRS})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(NOT CMAKE_CXX_STANDARD OR CMAKE_CXX_STANDARD LESS 17)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 17)
  endif()
  # Fast-math would break the rounding of images and the checks for NaN.
  set(options -Wall -Wextra -fno-fast-math -fno-math-errno)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
    list(APPEND options -Wno-restrict) # A false alarm in std::string under C++20.
  endif()
  if(GPUCOORD_WERROR)
    list(APPEND options -Werror)
  endif()
  if(GPUCOORD_SANITIZE)
    list(APPEND options ${GPUCOORD_SANITIZERS} -g1 -O1)
    target_link_options(${target} PRIVATE ${GPUCOORD_SANITIZERS})
  endif()
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
    list(APPEND options --host-only)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
endfunction()

function(gpucoord_configure_cuda target)
  set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 CUDA_ARCHITECTURES "${GPUCOORD_ARCHITECTURES}")
  set(options --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra)
  if(GPUCOORD_WERROR)
    list(APPEND options --Werror=all-warnings)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${options}>")
endfunction()

function(gpucoord_engine_part target)
  add_library(${target} OBJECT ${ARGN})
  gpucoord_configure(${target})
  set(GPUCOORD_ENGINE_OBJECTS ${GPUCOORD_ENGINE_OBJECTS} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()

set(GPUCOORD_ENGINE_OBJECTS)
set(GPUCOORD_ENGINE_LIBRARIES ${CMAKE_DL_LIBS})

set(gpucoord_folders core device device/host kernels neighbor ops/base graph bias input
    plumed/read plumed/translate plumed/translate/actions plumed/run)
list(TRANSFORM gpucoord_folders REPLACE ".+" "${GPUCOORD_SOURCE_DIR}/\\0/*.cpp")
file(GLOB gpucoord_sources CONFIGURE_DEPENDS ${gpucoord_folders})
set(gpucoord_backends "${GPUCOORD_SOURCE_DIR}/graph/backends")
file(GLOB gpucoord_loops CONFIGURE_DEPENDS "${gpucoord_backends}/simd_*.cpp")
gpucoord_engine_part(gpucoord_host ${gpucoord_sources} "${gpucoord_backends}/host.cpp")

if(BUILD_OMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(gpucoord_host PRIVATE OpenMP::OpenMP_CXX)
  list(APPEND GPUCOORD_ENGINE_LIBRARIES ${OpenMP_CXX_LIBRARIES})
endif()

# The loops over pairs, once for each instruction set. graph/backends/host.cpp picks at run time.
set(gpucoord_sets baseline)
set(gpucoord_flags_avx2 -DGPUCOORD_SIMD_BYTES=32 -mavx2 -mfma -mbmi -ffp-contract=fast)
set(gpucoord_flags_avx512 -DGPUCOORD_SIMD_BYTES=64 -mavx512f -mavx512dq -mavx512vl -mfma -mbmi
    -mprefer-vector-width=512 -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(gpucoord_host PRIVATE GPUCOORD_X86_KERNELS)
  list(APPEND gpucoord_sets avx2 avx512)
endif()
function(gpucoord_add_loops name)
  if(NOT name STREQUAL GPUCOORD_SANITIZED_SET)
    set(GPUCOORD_SANITIZE OFF)
  endif()
  gpucoord_engine_part(gpucoord_${name} ${gpucoord_loops})
  target_compile_options(gpucoord_${name} PRIVATE ${gpucoord_flags_${name}})
  if(NOT GPUCOORD_SANITIZE)
    # Even where the rest is built for less, as in CI.
    target_compile_options(gpucoord_${name} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
  set(GPUCOORD_ENGINE_OBJECTS ${GPUCOORD_ENGINE_OBJECTS} PARENT_SCOPE)
endfunction()
foreach(name IN LISTS gpucoord_sets)
  gpucoord_add_loops(${name})
endforeach()

if(GPUCOORD_HAS_CUDA)
  file(GLOB gpucoord_sources CONFIGURE_DEPENDS "${gpucoord_backends}/*.cu" "${GPUCOORD_SOURCE_DIR}/*/cuda/*.cu")
  gpucoord_engine_part(gpucoord_cuda ${gpucoord_sources})
  gpucoord_configure_cuda(gpucoord_cuda)
  # The static runtime needs no driver until it is used, so the same binary runs without a GPU.
  find_library(GPUCOORD_CUDART cudart_static NO_CMAKE_FIND_ROOT_PATH HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
  list(APPEND GPUCOORD_ENGINE_LIBRARIES ${GPUCOORD_CUDART} ${CMAKE_DL_LIBS} rt pthread)
else()
  gpucoord_engine_part(gpucoord_cuda "${gpucoord_backends}/no_cuda.cpp")
endif()
