// Lists of the items that a stage has marked, in the items' order. The host sees only their counts.
#pragma once

#include "device/mailbox.h"

namespace gpucoord {

// For each list, a bit for each item, and a count for each block of items.
struct Marks {
  static constexpr int word_bits = 64;
  static constexpr int block_words = 8; // The host then adds up a count for each 512 items.

  Word *bits;
  Word *count; // Once the host has added them up, each block's first place.
  int blocks;

  [[nodiscard]] GPUCOORD_INLINE int words() const { return blocks * block_words; }

  // Marks some items of one word.
  GPUCOORD_INLINE void set(int list, int word, Word marked, int number) const
  {
    atomic_add(&bits[std::ptrdiff_t{list} * words() + word], marked);
    atomic_add(&count[list * blocks + word / block_words], static_cast<Word>(number));
  }

  GPUCOORD_INLINE void set(int list, int item) const
  {
    set(list, item / word_bits, Word{1} << item % word_bits, 1);
  }
};

struct ListMarked {
  static constexpr Kernel kernel = Kernel{"list marked"}.alone();

  Marks marks;
  int *lists;

  template <class Tables> GPUCOORD_INLINE void run(const Tables & /*tables*/, int block) const
  {
    int *next = lists + marks.count[block];
    for (int word = 0; word < Marks::block_words; ++word) {
      int item = (block % marks.blocks * Marks::block_words + word) * Marks::word_bits;
      for (Word left = marks.bits[std::ptrdiff_t{block} * Marks::block_words + word]; left != 0;
           left >>= 1, ++item)
        if ((left & 1) != 0) *next++ = item;
    }
  }
};

class Compaction {
public:
  Compaction(Backend &backend, Mailbox &mailbox)
      : backend_(backend), mailbox_(mailbox), words_(backend)
  {
  }

  // Nothing is marked yet.
  Marks begin(int lists, int items);

  // Once the marking has been queued: has the lists written one after the other, and returns where
  // each starts, and where the last ends. Waits.
  std::vector<int> finish(Buffer<int> &lists);

private:
  Backend &backend_;
  Mailbox &mailbox_;
  Buffer<Word> words_;
  Marks marks_{};
  int lists_ = 0;
};

} // namespace gpucoord
