#include "backend/mailbox.h"

#include <algorithm>

namespace gpucoord {
namespace {

// A NaN that no arithmetic produces.
constexpr Word unwritten = ~Word{1};

} // namespace

void Mailbox::post(void *to, const void *from, std::size_t bytes)
{
  const std::size_t words = bytes / sizeof(Word);
  if (words == 0) return;
  auto letter = std::find_if(outbox_.begin(), outbox_.end(), [&](const Letter &old) {
    return old.deliveries_before < arrived_ && old.words.capacity() >= words;
  });
  if (letter == outbox_.end()) {
    outbox_.push_back({Buffer<Word>(backend_, true)});
    letter = outbox_.end() - 1;
  }
  std::memcpy(letter->words.reserve(words), from, bytes);
  letter->deliveries_before = sent_;
  backend_.enqueue({Stage::copy_words, static_cast<int>(words), 0, letter->words.data(), to});
}

void Mailbox::deliver(const void *from, std::size_t bytes)
{
  expected_words_ = bytes / sizeof(Word);
  std::fill_n(inbox_.reserve(expected_words_), expected_words_, unwritten);
  backend_.enqueue({Stage::copy_words, static_cast<int>(expected_words_), 0, from, inbox_.data(),
                    nullptr, true});
  ++sent_;
}

void Mailbox::receive(void *to)
{
  backend_.flush();
  for (std::size_t k = 0; k < expected_words_; ++k)
    if (__atomic_load_n(inbox_.data() + k, __ATOMIC_ACQUIRE) == unwritten)
      backend_.await(inbox_.data() + k, unwritten);
  std::memcpy(to, inbox_.data(), expected_words_ * sizeof(Word));
  arrived_ = sent_;
}

} // namespace gpucoord
