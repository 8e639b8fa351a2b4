# The LAMMPS that tools/build makes: what the examples, the tests and most free-energy studies need.
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CXX_STANDARD 17 CACHE STRING "")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON CACHE BOOL "")
foreach(language C CXX CUDA)
  set(CMAKE_${language}_COMPILER_LAUNCHER ccache CACHE STRING "")
endforeach()
foreach(option BUILD_MPI BUILD_SHARED_LIBS PKG_COLVARS PKG_EXTRA-COMPUTE PKG_EXTRA-FIX PKG_KSPACE PKG_MANYBODY PKG_MC
        PKG_MOLECULE PKG_OPENMP PKG_PLUGIN PKG_REPLICA PKG_RIGID)
  set(${option} ON CACHE BOOL "")
endforeach()
foreach(option COLVARS_LEPTON DOWNLOAD_POTENTIALS WITH_CURL WITH_FFMPEG WITH_JPEG WITH_PNG)
  set(${option} OFF CACHE BOOL "")
endforeach()
