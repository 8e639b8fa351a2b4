// The files in engine/ are the algorithms that the host and CUDA engines share. They are templates
// on a backend, which supplies memory, parallel loops and the pair kernels: see host/backend.h.
#pragma once

#include <cstddef>
#include <vector>

namespace gpucoord {

// An array in the backend's memory that only grows.
template <class T, class Backend> class Buffer {
public:
  explicit Buffer(Backend &backend) : backend_(backend) {}
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { release(); }

  [[nodiscard]] T *data() const { return data_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  // The contents are lost if it has to grow.
  T *reserve(std::size_t count)
  {
    if (count <= capacity_) return data_;
    release();
    // The slack absorbs the fluctuations of atom and tile counts.
    const std::size_t roomy = count + count / 16 + 8;
    data_ = static_cast<T *>(backend_.allocate(roomy * sizeof(T)));
    capacity_ = roomy;
    return data_;
  }

  T *assign(const T *from, std::size_t count)
  {
    backend_.upload(reserve(count), from, count * sizeof(T));
    return data_;
  }
  T *assign(const std::vector<T> &from) { return assign(from.data(), from.size()); }

  void read(std::vector<T> &to, std::size_t count) const
  {
    to.resize(count);
    backend_.download(to.data(), data_, count * sizeof(T));
  }

  void release() noexcept
  {
    if (data_ != nullptr) backend_.release(data_, capacity_ * sizeof(T));
    data_ = nullptr;
    capacity_ = 0;
  }

private:
  Backend &backend_;
  T *data_ = nullptr;
  std::size_t capacity_ = 0;
};

} // namespace gpucoord
