// The stored rows of a tile list.
#pragma once

#include "device/buffer.h"
#include "device/mailbox.h"
#include "kernels/rows.h"

namespace gpucoord {

class RowList {
public:
  RowList(Backend &backend, Mailbox &mailbox);

  // Its address stays the same.
  [[nodiscard]] const RowTable *table() const { return table_.data(); }
  [[nodiscard]] std::size_t bytes() const { return entry_.capacity() * sizeof(RowEntry); }

  // After a pruning, whose radius the list has. Only if it `may_wait` does it make sure of its
  // room.
  void expand(const TileListView &list, double cutoff, bool may_wait);

private:
  Backend &backend_;
  Mailbox &mailbox_;
  Buffer<RowTable> table_;
  Buffer<RowBlock> block_;
  Buffer<RowEntry> entry_;
};

} // namespace gpucoord
