# Describes a folder from get-kokkos, KOKKOS_FOLDER, since Debian's own files expect to be in /usr.
add_library(Kokkos::kokkos INTERFACE IMPORTED)
target_include_directories(Kokkos::kokkos INTERFACE "${KOKKOS_FOLDER}/usr/include/kokkos")

set(libraries "${KOKKOS_FOLDER}/usr/lib/x86_64-linux-gnu")
if(EXISTS "${libraries}/libc.so.6")
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_compile_features(Kokkos::kokkos INTERFACE cxx_std_20)
  target_link_libraries(Kokkos::kokkos INTERFACE "${libraries}/libkokkoscore.so" OpenMP::OpenMP_CXX)
  # Programs link with this system's C and C++ libraries, and run with the newer ones.
  target_link_options(Kokkos::kokkos INTERFACE
      "LINKER:--allow-shlib-undefined,--disable-new-dtags,--dynamic-linker=${libraries}/ld-linux-x86-64.so.2")
endif()
