# What tools/build --gpu adds to lammps-preset.cmake. Kokkos finds the GPU's architecture by itself.
foreach(option PKG_KOKKOS Kokkos_ENABLE_CUDA Kokkos_ENABLE_SERIAL)
  set(${option} ON CACHE BOOL "" FORCE)
endforeach()
set(GPUCOORD_CUDA ON CACHE STRING "" FORCE)
set(FFT_KOKKOS CUFFT CACHE STRING "")
