# Included by both ways of building. The LAMMPS tests are added where there is a `lammps` target.
enable_testing()
find_package(GTest REQUIRED CONFIG)
set(gpucoord_tests "${CMAKE_CURRENT_LIST_DIR}")

# The sanitizers watch the package. On the tests' own code, they would take most of the time.
function(gpucoord_configure_test target)
  if(GPUCOORD_SANITIZE)
    target_link_options(${target} PRIVATE ${GPUCOORD_SANITIZERS})
  endif()
  set(GPUCOORD_SANITIZE OFF)
  gpucoord_configure(${target})
endfunction()

function(gpucoord_test_program target)
  add_executable(${target} ${ARGN})
  gpucoord_configure_test(${target})
  target_include_directories(${target} PRIVATE "${gpucoord_tests}")
  if(BUILD_OMP)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  endif()
endfunction()

function(gpucoord_test_with_cuda target)
  target_compile_definitions(${target} PRIVATE GPUCOORD_TEST_CUDA)
  # As options: CMake drops a folder that nvcc_wrapper knows, though with --host-only it doesn't.
  foreach(folder IN LISTS CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-isystem \"${folder}\">")
  endforeach()
endfunction()

add_library(gpucoord_formulas OBJECT "${gpucoord_tests}/support/formulas.cpp")
gpucoord_configure_test(gpucoord_formulas)

function(gpucoord_engine_program target)
  gpucoord_test_program(${target} ${ARGN} $<TARGET_OBJECTS:gpucoord_formulas> ${GPUCOORD_ENGINE_OBJECTS})
  target_link_libraries(${target} PRIVATE ${GPUCOORD_ENGINE_LIBRARIES})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  if(GPUCOORD_HAS_CUDA)
    gpucoord_test_with_cuda(${target})
  endif()
endfunction()

add_library(gpucoord_oracle OBJECT "${gpucoord_tests}/support/oracle.cpp"
            "${gpucoord_tests}/support/order_oracle.cpp" "${gpucoord_tests}/support/structure_oracle.cpp")
gpucoord_configure_test(gpucoord_oracle)
target_include_directories(gpucoord_oracle PRIVATE "${gpucoord_tests}")
target_compile_options(gpucoord_oracle PRIVATE -O2) # It takes most of the tests' time.

# The tests that each backend must pass.
file(GLOB gpucoord_sources CONFIGURE_DEPENDS "${gpucoord_tests}/engine/*.cpp")
list(FILTER gpucoord_sources EXCLUDE REGEX "/targets[.]cpp$")
add_library(gpucoord_suite OBJECT ${gpucoord_sources})
gpucoord_configure_test(gpucoord_suite)
target_include_directories(gpucoord_suite PRIVATE "${gpucoord_tests}")
target_link_libraries(gpucoord_suite PRIVATE GTest::gmock $<$<BOOL:${BUILD_OMP}>:OpenMP::OpenMP_CXX>)

file(GLOB gpucoord_sources CONFIGURE_DEPENDS "${gpucoord_tests}/core/*.cpp")
gpucoord_engine_program(engine_tests ${gpucoord_sources} "${gpucoord_tests}/engine/targets.cpp")
target_link_libraries(engine_tests PRIVATE gpucoord_suite gpucoord_oracle GTest::gmock_main)
add_test(NAME engine COMMAND engine_tests --gtest_brief=1)

add_library(gpucoord_workloads OBJECT "${gpucoord_tests}/benchmarks/engine.cpp")
gpucoord_configure_test(gpucoord_workloads)
target_include_directories(gpucoord_workloads PRIVATE "${gpucoord_tests}")
if(BUILD_OMP)
  target_link_libraries(gpucoord_workloads PRIVATE OpenMP::OpenMP_CXX)
endif()
if(GPUCOORD_HAS_CUDA)
  gpucoord_test_with_cuda(gpucoord_workloads)
  target_sources(gpucoord_workloads PRIVATE "${gpucoord_tests}/benchmarks/gpu.cu" "${gpucoord_tests}/benchmarks/per_atom_list.cu")
  gpucoord_configure_cuda(gpucoord_workloads)
  target_compile_options(gpucoord_workloads PRIVATE
      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=$<IF:$<BOOL:${BUILD_OMP}>,-fopenmp,-Wno-unknown-pragmas>>)
endif()
gpucoord_engine_program(engine_benchmark "${gpucoord_tests}/benchmarks/main.cpp"
                        "${GPUCOORD_SOURCE_DIR}/graph/backends/no_kokkos.cpp" $<TARGET_OBJECTS:gpucoord_workloads>)

# kokkos/ takes these objects, so as not to compile them again.
file(GENERATE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/gpucoord_tests/suite.cmake" CONTENT "
set(GPUCOORD_ENGINE [[$<TARGET_OBJECTS:gpucoord_formulas>;${GPUCOORD_ENGINE_OBJECTS};${GPUCOORD_ENGINE_LIBRARIES}]])
set(GPUCOORD_INCLUDE_DIRS [[${GPUCOORD_INCLUDE_DIRS}]])
set(GPUCOORD_SUITE [[$<TARGET_OBJECTS:gpucoord_suite>;$<TARGET_OBJECTS:gpucoord_oracle>]])
set(GPUCOORD_WORKLOADS [[$<TARGET_OBJECTS:gpucoord_workloads>]])
")

if(GPUCOORD_LAMMPS_LIBRARIES)
  file(GLOB gpucoord_sources CONFIGURE_DEPENDS "${gpucoord_tests}/lammps/*.cpp")
  gpucoord_test_program(lammps_tests ${gpucoord_sources} "${gpucoord_tests}/support/traffic.cpp")
  gpucoord_see_lammps(lammps_tests)
  target_link_libraries(lammps_tests PRIVATE gpucoord_oracle GTest::gmock ${GPUCOORD_LAMMPS_LIBRARIES})
  # In a file, since Kokkos's nvcc_wrapper mangles quotes on the command line.
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/gpucoord_tests")
  file(GENERATE OUTPUT "${generated}/data_folder.h"
       CONTENT "#define GPUCOORD_TEST_DATA \"${gpucoord_tests}/data\"\n")
  target_include_directories(lammps_tests PRIVATE "${generated}")
  set(arguments --gtest_brief=1)
  if(TARGET gpucoordplugin)
    list(APPEND arguments --plugin $<TARGET_FILE:gpucoordplugin>)
  endif()
  # A LAMMPS built for CUDA refers to the driver, which a build machine may lack.
  target_link_options(lammps_tests PRIVATE LINKER:--allow-shlib-undefined)
  add_test(NAME lammps COMMAND lammps_tests ${arguments})
  if(MPIEXEC_EXECUTABLE)
    add_test(NAME lammps_3_ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:lammps_tests> ${arguments})
    set_tests_properties(lammps_3_ranks PROPERTIES PROCESSORS 3 TIMEOUT 1800)
    list(APPEND gpucoord_lammps_tests lammps_3_ranks)
  endif()
  # MPI keeps memory to the end, and so does LAMMPS after an error. The tests count our own instead.
  set_tests_properties(lammps ${gpucoord_lammps_tests} PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

  gpucoord_test_program(ranks_benchmark "${gpucoord_tests}/benchmarks/ranks.cpp" "${gpucoord_tests}/support/traffic.cpp")
  gpucoord_see_lammps(ranks_benchmark)
  target_link_libraries(ranks_benchmark PRIVATE ${GPUCOORD_LAMMPS_LIBRARIES})
  target_link_options(ranks_benchmark PRIVATE LINKER:--allow-shlib-undefined)

  add_library(stopwatch MODULE "${gpucoord_tests}/benchmarks/stopwatch.cpp")
  gpucoord_configure(stopwatch)
  gpucoord_see_lammps(stopwatch)
  set_target_properties(stopwatch PROPERTIES PREFIX "")
  if(GPUCOORD_HAS_CUDA)
    gpucoord_test_with_cuda(stopwatch)
    target_link_libraries(stopwatch PRIVATE ${GPUCOORD_ENGINE_LIBRARIES})
  endif()
endif()
