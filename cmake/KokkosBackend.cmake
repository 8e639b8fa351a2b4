# The Kokkos backend's sources, which are compiled as Kokkos wants, and the options that they add.
file(GLOB GPUCOORD_KOKKOS_BACKEND_SOURCES CONFIGURE_DEPENDS "${GPUCOORD_SOURCE_DIR}/graph/backends/kokkos*.cpp"
     "${GPUCOORD_SOURCE_DIR}/*/kokkos/*.cpp")

function(gpucoord_kokkos_options result has_cuda compiler)
  # Intel's compiler has fast-math by default.
  set(options -fno-fast-math -fno-math-errno)
  if(has_cuda AND NOT compiler MATCHES "[Cc]lang")
    list(APPEND options --expt-relaxed-constexpr)
  endif()
  set(${result} ${options} PARENT_SCOPE)
endfunction()
