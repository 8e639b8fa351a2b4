// The stored tiles from one site set's rows to another's columns.
#pragma once

#include "device/buffer.h"
#include "kernels/rows.h"
#include "kernels/tiles.h"

namespace gpucoord {

class TileList {
public:
  TileList(Backend &backend, int rows, int columns);

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return columns_; }
  [[nodiscard]] TileListView view(double radius = 0) const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] ExpandedRows expanded() const { return {row_block_.data(), row_entry_.data()}; }

  // Finds the outer list. Waits.
  void search(int row_count, double radius);

  // After a search, if the columns have a halo: tells the boundary's clusters from the interior's.
  void mark_boundary();

  // Finds the inner list, its masks and any rows.
  void prune(double radius, bool compares_keys);

  // Those that were listed at the first pruning after the search. Waits.
  [[nodiscard]] double pairs() const;

  double cutoff = 0; // Zero while no node uses the list.
  bool has_rows = false;

private:
  std::int64_t count_tiles(double radius, int cluster_stride);
  void reserve(std::int64_t count);
  void expand(double radius);

  Backend &backend_;
  int rows_;
  int columns_;
  int row_count_ = 0;
  bool counted_ = false;
  Buffer<TileRange> range_;
  Buffer<TileColumn> column_;
  Buffer<TileMask> mask_;
  Buffer<RowBlock> row_block_;
  Buffer<ListedNeighbor> row_entry_;
  Buffer<Word> tiles_and_pairs_;
};

} // namespace gpucoord
