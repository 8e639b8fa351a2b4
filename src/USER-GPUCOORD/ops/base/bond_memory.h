// Hands out the kept bonds of a GPU's passes, which all nodes with the same pairs share.
#pragma once

#include "device/buffer.h"
#include "kernels/bond_pass.h"

#include <map>
#include <tuple>

namespace gpucoord {

class BondMemory {
public:
  explicit BondMemory(Backend &backend) : backend_(backend) {}

  // The sites have moved.
  void forget()
  {
    for (auto &entry : kept_) entry.second.is_filled = false;
  }

  // The pass must then be run. If none has kept its bonds, it will if it `may_keep` them.
  KeptBonds for_pass(const BondPass &pass, int list, bool may_keep)
  {
    if (!backend_.processor().is_device) return {};
    const Neighbors &pairs = pass.neighbors;
    const Key key{pairs.rows, pairs.columns, pairs.cutoff, list};
    Kept &kept = kept_.try_emplace(key, backend_).first->second;
    if (!kept.is_filled && !may_keep) return {};
    constexpr std::size_t in_line = 32; // So that a warp's entries fill whole lines of the cache.
    const std::size_t threads =
        ceil_div(static_cast<std::size_t>(pass.row_count) * pass.sharers, in_line) * in_line;
    return {kept.entry.reserve(threads * KeptBonds::room), kept.length.reserve(threads),
            static_cast<std::ptrdiff_t>(threads), std::exchange(kept.is_filled, true)};
  }

private:
  // Sets, cutoff and list. Bonds that were found without tiles lack the images that those give.
  using Key = std::tuple<int, int, double, int>;

  struct Kept {
    explicit Kept(Backend &backend) : entry(backend), length(backend) {}

    Buffer<ListedNeighbor> entry;
    Buffer<int> length;
    bool is_filled = false;
  };

  Backend &backend_;
  std::map<Key, Kept> kept_;
};

} // namespace gpucoord
