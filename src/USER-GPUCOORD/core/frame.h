// A view of the MD program's data at one instant. Nothing here owns memory.
#pragma once

#include "core/box.h"

#include <cstddef>
#include <cstdint>

namespace gpucoord {

// KOKKOS builds may keep reals in float.
struct RealArray {
  void *data = nullptr;
  bool single = false;

  GPUCOORD_INLINE double operator[](std::ptrdiff_t i) const
  {
    return single ? static_cast<const float *>(data)[i] : static_cast<const double *>(data)[i];
  }

  GPUCOORD_INLINE void add(std::ptrdiff_t i, double amount) const
  {
    if (single)
      add_to(static_cast<float *>(data) + i, static_cast<float>(amount));
    else
      add_to(static_cast<double *>(data) + i, amount);
  }

private:
  // No two threads add to one number. The atomic only spares a GPU the wait for the old value.
  template <class T> static GPUCOORD_INLINE void add_to(T *target, T amount)
  {
#ifdef __CUDA_ARCH__
    atomicAdd(target, amount);
#else
    *target += amount;
#endif
  }
};

// A few reals for each owned atom, in either layout.
struct AtomArray {
  RealArray values;
  int count = 0;
  std::ptrdiff_t atom_stride = 3;
  std::ptrdiff_t column_stride = 1;
  bool on_device = false;

  GPUCOORD_INLINE Vec3d operator[](int atom) const
  {
    const std::ptrdiff_t at = atom * atom_stride;
    return {values[at], values[at + column_stride], values[at + 2 * column_stride]};
  }

  GPUCOORD_INLINE void add(int atom, int column, double amount) const
  {
    values.add(atom * atom_stride + column * column_stride, amount);
  }

  GPUCOORD_INLINE void add(int atom, const Vec3d &amount) const
  {
    for (int axis = 0; axis < 3; ++axis) add(atom, axis, amount[axis]);
  }
};

// IDs and image flags have 32 or 64 bits, depending on LAMMPS's build.
struct IntegerArray {
  const void *data = nullptr;
  bool wide = false;

  GPUCOORD_INLINE std::int64_t operator[](int i) const
  {
    return wide ? static_cast<const std::int64_t *>(data)[i]
                : static_cast<const std::int32_t *>(data)[i];
  }

  [[nodiscard]] std::size_t bytes(std::size_t count) const
  {
    return count * (wide ? sizeof(std::int64_t) : sizeof(std::int32_t));
  }
};

// The arrays that a variable reads besides positions and group masks.
struct Needs {
  bool ids = false;
  bool molecules = false;
  bool images = false;
  bool masses = false;
};

// This rank's owned atoms. All arrays live where the positions do.
struct Atoms {
  AtomArray position;
  const int *mask = nullptr;
  IntegerArray id;
  IntegerArray molecule;
  IntegerArray image;
  const int *type = nullptr;
  int type_count = 0;
  RealArray type_mass; // Indexed from 1.
  RealArray atom_mass; // Takes precedence if present.

  [[nodiscard]] GPUCOORD_INLINE int count() const { return position.count; }

  [[nodiscard]] GPUCOORD_INLINE double mass(int i) const
  {
    return atom_mass.data != nullptr ? atom_mass[i] : type_mass[type[i]];
  }

  [[nodiscard]] GPUCOORD_INLINE Vec3d image_flags(int i) const
  {
    const int bits = image.wide ? 21 : 10;
    const std::int64_t field = (std::int64_t{1} << bits) - 1;
    const std::int64_t zero = std::int64_t{1} << (bits - 1);
    const std::int64_t packed = image[i];
    return {static_cast<double>((packed & field) - zero),
            static_cast<double>((packed >> bits & field) - zero),
            static_cast<double>((packed >> 2 * bits & field) - zero)};
  }

  // What unwraps an atom's position.
  [[nodiscard]] GPUCOORD_INLINE Vec3d image_shift(int i, const Vec3d (&edge)[3]) const
  {
    const Vec3d flags = image_flags(i);
    return edge[0] * flags.x + edge[1] * flags.y + edge[2] * flags.z;
  }
};

// LAMMPS's neighbour bins, which describe its last reneighbouring.
struct Bins {
  Vec3<int> count{}; // Across the whole box; zero if there are no usable bins.
  Vec3<int> local_first{};
  Vec3<int> local_count{};
  const int *of_atom = nullptr; // An index into the local bins, x fastest.
  int known_atoms = 0;
  bool on_device = false;
  bool fresh = false; // Filled from this frame's positions.
  long filling = 0;   // Changes whenever they are filled.

  [[nodiscard]] bool hold(int atoms) const { return count.x > 0 && known_atoms >= atoms; }
};

struct Frame {
  Atoms atoms;
  Box box;
  Bins bins;
  void *stream = nullptr; // The CUDA stream that orders work on device arrays.
  bool mpi_reaches_device = false;
  int threads = 1; // That the MD program has on this rank.

  // The MD program's word that, since the last frame, only dynamics has happened: atoms have kept
  // their indices, IDs, molecules and groups. It promises nothing about how far they have moved.
  bool steady = false;

  // Its word that no atom has moved since Engine::mark_positions().
  bool marked = false;
};

} // namespace gpucoord
