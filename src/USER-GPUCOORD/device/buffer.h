#pragma once

#include "device/backend.h"

#include <utility>
#include <vector>

namespace gpucoord {

// An array in the backend's memory that only grows.
template <class T> class Buffer {
public:
  explicit Buffer(Backend &backend, bool mapped = false) : backend_(backend), mapped_(mapped) {}
  Buffer(Buffer &&other) noexcept
      : backend_(other.backend_), mapped_(other.mapped_),
        data_(std::exchange(other.data_, nullptr)), capacity_(std::exchange(other.capacity_, 0))
  {
  }
  Buffer &operator=(Buffer &&) = delete;
  ~Buffer() { release(); }

  [[nodiscard]] T *data() const { return data_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  // The contents are lost if it has to grow.
  T *reserve(std::size_t count)
  {
    if (count <= capacity_) return data_;
    if (data_ != nullptr) backend_.flush();
    release();
    // The slack absorbs the fluctuations of atom and tile counts.
    const std::size_t roomy = count + count / 32 + 8;
    data_ = static_cast<T *>(backend_.allocate(roomy * sizeof(T), mapped_));
    capacity_ = roomy;
    return data_;
  }

  // The contents are lost if this is a change.
  void set_mapped(bool mapped)
  {
    if (mapped == mapped_) return;
    backend_.flush();
    release();
    mapped_ = mapped;
  }

  T *assign_zeros(std::size_t count)
  {
    backend_.clear(reserve(count), count * sizeof(T));
    return data_;
  }

  T *assign(const T *from, std::size_t count)
  {
    backend_.upload(reserve(count), from, count * sizeof(T));
    return data_;
  }
  T *assign(const std::vector<T> &from) { return assign(from.data(), from.size()); }

  // Within what has been reserved.
  void write(const std::vector<T> &from, std::size_t first)
  {
    backend_.upload(data_ + first, from.data(), from.size() * sizeof(T));
  }

  void read(std::vector<T> &to, std::size_t count, std::size_t first = 0) const
  {
    to.resize(count);
    backend_.download(to.data(), data_ + first, count * sizeof(T));
  }

  void release() noexcept
  {
    if (data_ != nullptr) backend_.release(data_, capacity_ * sizeof(T), mapped_);
    data_ = nullptr;
    capacity_ = 0;
  }

private:
  Backend &backend_;
  bool mapped_;
  T *data_ = nullptr;
  std::size_t capacity_ = 0;
};

} // namespace gpucoord
