# The plugin, for conda-forge's LAMMPS. doc/install.rst has the commands that build and install it.
context:
  lammps: 2025.07.22

package:
  name: user-gpucoord
  version: 0.1.0

source:
  path: ..

build:
  number: 0
  script:
    file: build.sh
    env:
      # conda-forge's LAMMPS has no C++ headers, and PyPI's of the same release has.
      LAMMPS_WHEEL: lammps==2025.7.22.4.0
      LAMMPS_TREE: ${{ env.get("LAMMPS_TREE", default="") }}
      GPUCOORD_CUDA: ${{ env.get("GPUCOORD_CUDA", default="AUTO") }}

requirements:
  build:
    - ${{ compiler("cxx") }}
    - cmake
    - ninja
    - pip
    - curl
    - xz
  host:
    - openmpi
  run:
    - lammps ==${{ lammps }} *mpi_openmpi*
    - plumed
    - matplotlib-base
    - numpy

tests:
  - files:
      source:
        - examples/metadynamics/
        - examples/salt-water/
    script:
      - cd examples/metadynamics
      - lmp -in in.metadynamics -var steps 100
      # Packages are often built as root, in a container with one core.
      - mpiexec --allow-run-as-root --oversubscribe -n 2 lmp -in in.metadynamics -var steps 100
      - gpucoord-reweight --help

about:
  license: GPL-2.0-only
  license_file: LICENSE
  summary: A LAMMPS plugin that biases coordination numbers and order parameters
