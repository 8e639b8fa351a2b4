// Numbers that the passes over bonds read of a *neighbour* lie together in a record for each site.
// By column, each would come from another line of the cache, most of which is of no use.
#pragma once

#include "kernels/bond_evaluator.h"
#include "kernels/site_tables.h"

namespace gpucoord {

// What a GPU's thread moves at once. A record is a whole number of them.
template <class Real> struct alignas(16) RecordPiece {
  static constexpr int size = 16 / sizeof(Real);

  Real of[size];
};

template <class Real> GPUCOORD_INLINE constexpr int pieces_for(int numbers)
{
  return ceil_div(numbers, int{RecordPiece<Real>::size});
}

// A CPU reads two pieces at once, so there must be one more after the last record.
template <class Real> struct SiteRecords {
  using Piece = RecordPiece<Real>;

  void *first;
  int numbers;

  [[nodiscard]] GPUCOORD_INLINE Piece *of(int slot) const
  {
    return static_cast<Piece *>(first) + std::ptrdiff_t{slot} * pieces_for<Real>(numbers);
  }

  // Calls use(k, number k).
  template <int capacity, class Use> GPUCOORD_INLINE void read(int slot, const Use &use) const
  {
    const Piece *record = of(slot);
    for_each_piece<capacity>([&](int p) GPUCOORD_LAMBDA {
      const Piece piece = record[p];
      for_each_in<capacity>(p, [&](int k) GPUCOORD_LAMBDA { use(k, piece.of[k % Piece::size]); });
    });
  }

  template <int capacity> GPUCOORD_INLINE void write(int slot, const double (&from)[capacity]) const
  {
    Piece *record = of(slot);
    for_each_piece<capacity>([&](int p) GPUCOORD_LAMBDA {
      Piece piece{};
      for_each_in<capacity>(p, [&](int k) GPUCOORD_LAMBDA {
        piece.of[k % Piece::size] = static_cast<Real>(from[k]);
      });
      record[p] = piece;
    });
  }

private:
  template <int capacity, class Use> GPUCOORD_INLINE void for_each_piece(const Use &use) const
  {
    for_each_sum<capacity <= most_unrolled ? pieces_for<Real>(capacity) : capacity>(
        pieces_for<Real>(numbers), use);
  }

  template <int capacity, class Use>
  GPUCOORD_INLINE void for_each_in(int piece, const Use &use) const
  {
    GPUCOORD_UNROLL
    for (int k = 0; k < Piece::size; ++k)
      if (piece * Piece::size + k < lesser(numbers, capacity)) use(piece * Piece::size + k);
  }
};

// From columns, with an index for each piece.
struct FillRecords {
  static constexpr Kernel kernel{"fill records"};

  const double *columns;
  void *records;
  int count;
  int numbers;
  bool in_float;

  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int index) const
  {
    if (in_float)
      fill<float>(index);
    else
      fill<double>(index);
  }

private:
  template <class Real> GPUCOORD_INLINE void fill(int index) const
  {
    using Piece = RecordPiece<Real>;
    const int slot = index / pieces_for<Real>(numbers);
    const int first = index % pieces_for<Real>(numbers) * Piece::size;
    Piece piece{};
    GPUCOORD_UNROLL
    for (int k = 0; k < Piece::size; ++k)
      if (first + k < numbers)
        piece.of[k] = static_cast<Real>(columns[std::ptrdiff_t{first + k} * count + slot]);
    static_cast<Piece *>(records)[index] = piece;
  }
};

} // namespace gpucoord
