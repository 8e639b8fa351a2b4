// A block's own part of some tallies, in shared memory. That has quick atomics only for 32 bits, so
// a tally is two such words there, with a carry.
#pragma once

#include "device/cuda/launch.cuh"
#include "kernels/tally.h"

namespace gpucoord {

class BlockTallies {
public:
  static int bytes_for(int bins) { return 2 * bins * copies_for(bins) * int{sizeof(unsigned)}; }

  __device__ explicit BlockTallies(const Tallies &of_grid)
      : target_(of_grid.copy(static_cast<int>(blockIdx.x))), bins_(of_grid.bins),
        copies_(copies_for(bins_)), size_(bins_ * copies_)
  {
  }

  // All threads of the block call this first, and hand_in() last.
  __device__ void clear() const
  {
    for (auto k = static_cast<int>(threadIdx.x); k < 2 * size_; k += static_cast<int>(blockDim.x))
      words()[k] = 0;
    __syncthreads();
  }

  __device__ void add(int bin, double amount) const
  {
    const Word units = Tally::units_of(amount);
    unsigned *own = words() + bin * copies_ + (threadIdx.x & (copies_ - 1));
    const auto low = static_cast<unsigned>(units);
    const unsigned high = static_cast<unsigned>(units >> 32U) + carries(own, low);
    if (carries(own + size_, high) != 0) target_[bin].add(0, Word{1} << 32U);
  }

  __device__ void hand_in() const
  {
    __syncthreads();
    for (auto bin = static_cast<int>(threadIdx.x); bin < bins_;
         bin += static_cast<int>(blockDim.x)) {
      Word low = 0;
      Word high = 0;
      for (int k = 0; k < copies_; ++k) {
        // Each thread starts in another bank.
        const int place = bin * copies_ + ((k + bin) & (copies_ - 1));
        low += words()[place];
        high += words()[size_ + place];
      }
      if ((low | high) != 0) target_[bin].add(low, high);
    }
  }

private:
  // As many as leave room for eight blocks. With one for each lane, no two would meet in a bank.
  static __host__ __device__ int copies_for(int bins)
  {
    constexpr int room = 1024;
    int copies = warp_size;
    while (copies > 1 && copies * bins > room) copies /= 2;
    return copies;
  }

  static __device__ unsigned *words()
  {
    extern __shared__ unsigned tally_words[];
    return tally_words;
  }

  // Adds the amount.
  static __device__ unsigned carries(unsigned *word, unsigned amount)
  {
    return atomicAdd(word, amount) + amount < amount ? 1 : 0;
  }

  Tally *target_;
  int bins_;
  int copies_;
  int size_;
};

} // namespace gpucoord
