// Small messages between the host and the kernels, which neither needs a launch of its own nor
// makes the host wait.
#pragma once

#include "device/buffer.h"

#include <deque>

namespace gpucoord {

class Mailbox {
public:
  explicit Mailbox(Backend &backend) : backend_(backend), inbox_(backend, true) {}

  // Copies whole words to the backend's memory, after the stages that are queued.
  void post(void *to, const void *from, std::size_t bytes);

  // Has the queued stages' results sent to the host. Only one delivery can be under way.
  void deliver(const void *from, std::size_t bytes);

  // Waits for the last delivery.
  void receive(void *to);

private:
  struct Message {
    Buffer<Word> words;
    long deliveries_before = -1; // It is free once a later delivery has arrived.
  };

  Backend &backend_;
  Buffer<Word> inbox_;
  std::size_t expected_words_ = 0;
  std::deque<Message> outbox_;
  long sent_ = 0;
  long arrived_ = 0;
};

// An array in the backend's memory that is posted only when it changes.
template <class T> class Posted {
public:
  static_assert(sizeof(T) % sizeof(Word) == 0);

  Posted(Backend &backend, Mailbox &mailbox) : buffer_(backend), mailbox_(mailbox) {}

  void forget() { held_.clear(); }

  T *update(const std::vector<T> &values)
  {
    const std::size_t bytes = values.size() * sizeof(T);
    if (values.size() == held_.size() &&
        (bytes == 0 || std::memcmp(values.data(), held_.data(), bytes) == 0))
      return buffer_.data();
    mailbox_.post(buffer_.reserve(values.size()), values.data(), bytes);
    held_ = values;
    return buffer_.data();
  }

private:
  Buffer<T> buffer_;
  Mailbox &mailbox_;
  std::vector<T> held_;
};

} // namespace gpucoord
