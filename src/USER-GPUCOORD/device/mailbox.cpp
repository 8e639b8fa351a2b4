#include "device/mailbox.h"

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
  auto message = std::find_if(outbox_.begin(), outbox_.end(), [&](const Message &old) {
    return old.deliveries_before < arrived_ && old.words.capacity() >= words;
  });
  if (message == outbox_.end()) {
    outbox_.push_back({Buffer<Word>(backend_, true)});
    message = outbox_.end() - 1;
  }
  std::memcpy(message->words.reserve(words), from, bytes);
  message->deliveries_before = sent_;
  backend_.enqueue(CopyWords{message->words.data(), static_cast<Word *>(to)},
                   static_cast<int>(words));
}

void Mailbox::deliver(const void *from, std::size_t bytes)
{
  expected_words_ = bytes / sizeof(Word);
  std::fill_n(inbox_.reserve(expected_words_), expected_words_, unwritten);
  backend_.enqueue(CopyWords{static_cast<const Word *>(from), inbox_.data(), /*is_for_host=*/true},
                   static_cast<int>(expected_words_));
  ++sent_;
}

void Mailbox::receive(void *to)
{
  backend_.flush();
  note_wait(expected_words_ * sizeof(Word));
  for (std::size_t k = 0; k < expected_words_; ++k)
    if (__atomic_load_n(inbox_.data() + k, __ATOMIC_ACQUIRE) == unwritten)
      backend_.await(inbox_.data() + k, unwritten);
  if (expected_words_ > 0) std::memcpy(to, inbox_.data(), expected_words_ * sizeof(Word));
  arrived_ = sent_;
}

} // namespace gpucoord
