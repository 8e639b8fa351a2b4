# Under pip: points the plugin's build at the LAMMPS and the MPICH that pip has installed.
function(gpucoord_locate_in_distribution result distribution file)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c [[
import importlib.metadata, sys
(path,) = (path for path in importlib.metadata.files(sys.argv[1]) if path.name == sys.argv[2])
print(path.locate().resolve().parent, end="")
]] "${distribution}" "${file}" OUTPUT_VARIABLE folder COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

gpucoord_locate_in_distribution(LAMMPS_ROOT lammps liblammps.so)

# FindMPI would prefer any MPI of the system's.
add_library(MPI::MPI_CXX INTERFACE IMPORTED)
target_compile_definitions(MPI::MPI_CXX INTERFACE MPICH_SKIP_MPICXX)
gpucoord_locate_in_distribution(folder mpich mpi.h)
target_include_directories(MPI::MPI_CXX INTERFACE "${folder}")
gpucoord_locate_in_distribution(folder mpich libmpi.so.12)
target_link_libraries(MPI::MPI_CXX INTERFACE "${folder}/libmpi.so.12")
