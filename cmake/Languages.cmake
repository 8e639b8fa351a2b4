# The package's options, and CUDA if it can be had. Must run right after project().
get_filename_component(GPUCOORD_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(GPUCOORD_SOURCE_DIR "${GPUCOORD_ROOT}/src/USER-GPUCOORD")

set(GPUCOORD_CUDA AUTO CACHE STRING "Build the CUDA engine: ON, OFF, or AUTO if nvcc 12 or later is found")
option(GPUCOORD_TESTS "Build USER-GPUCOORD's tests and benchmarks" OFF)
option(GPUCOORD_WERROR "Treat warnings in USER-GPUCOORD's sources as errors" OFF)
option(GPUCOORD_SANITIZE "Build USER-GPUCOORD's host code with ASan and UBSan" OFF)

set(GPUCOORD_HAS_CUDA OFF)
if(GPUCOORD_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE) # It may have been installed since the last search.
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # enable_language() fills in a default of its own, so the user's choice is noted first.
    set(GPUCOORD_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE STRING
        "GPUs to compile for; empty for this machine's")
    enable_language(CUDA)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
      set(GPUCOORD_HAS_CUDA ON)
    endif()
  endif()
  string(TOUPPER "${GPUCOORD_CUDA}" gpucoord_cuda_wish)
  if(NOT GPUCOORD_HAS_CUDA AND NOT gpucoord_cuda_wish STREQUAL "AUTO")
    message(FATAL_ERROR "GPUCOORD_CUDA is on, but nvcc 12 or later was not found: set CMAKE_CUDA_COMPILER")
  endif()
endif()

if(GPUCOORD_HAS_CUDA)
  if(GPUCOORD_CUDA_ARCHITECTURES)
    set(GPUCOORD_ARCHITECTURES ${GPUCOORD_CUDA_ARCHITECTURES})
  elseif(CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set(GPUCOORD_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
  else()
    # No GPU here, as on a login node. The driver compiles the virtual one for any other GPU.
    set(GPUCOORD_ARCHITECTURES 75-virtual 90-real)
  endif()
  message(STATUS "USER-GPUCOORD: CPU engine, and CUDA engine for ${GPUCOORD_ARCHITECTURES}")
else()
  message(STATUS "USER-GPUCOORD: CPU engine only")
endif()
