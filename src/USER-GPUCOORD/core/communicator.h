// The ranks that share a variable, and how a failure on one of them reaches all.
//
// Every collective starts with the same small all-reduce, which carries a failure flag. A rank that
// fails joins it through fail(), wherever the others are, so nobody waits for ever.
#pragma once

#include "core/failure.h"

#include <new>
#include <string>
#include <vector>

namespace gpucoord {

// A failure that every rank knows of.
class SharedFailure : public Failure {
public:
  // Not inherited, which crashes nvcc.
  SharedFailure(const std::string &text, std::string file, int line)
      : Failure(text, std::move(file), line)
  {
  }
};

// On its own, this class is the communicator of a serial run. Counts are in doubles.
class Communicator {
public:
  Communicator() = default;
  Communicator(const Communicator &) = delete;
  Communicator &operator=(const Communicator &) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank() const { return rank_; }

  void agree() { sum(nullptr, 0); }
  void sum(double *values, std::size_t count);
  double sum(double value);
  void max(double *values, std::size_t count);
  double max(double value);

  // One number from each rank.
  std::vector<int> all_gather(int mine);

  // These two take `width` doubles an item, and counts of items by rank.
  void all_gather(const double *mine, double *all, const std::vector<int> &counts, int width);
  void exchange(const double *out, const std::vector<int> &out_counts, double *in,
                const std::vector<int> &in_counts, int width);

  // Runs `work`, whose last step that can fail must come before its last collective.
  template <class Work> auto guard(Work &&work) -> decltype(work())
  {
    try {
      return work();
    } catch (const SharedFailure &) {
      throw;
    } catch (const Failure &failure) {
      fail(failure);
    } catch (const std::bad_alloc &) {
      fail(Failure("out of memory"));
    }
  }

protected:
  Communicator(int size, int rank) : size_(size), rank_(rank) {}

  virtual void reduce(double * /*values*/, int /*count*/, bool /*maximum*/) {}
  virtual void gather(const double *mine, double *all, const std::vector<int> &counts, int width);
  virtual void swap(const double * /*out*/, const std::vector<int> & /*out_counts*/,
                    double * /*in*/, const std::vector<int> & /*in_counts*/, int /*width*/)
  {
  }

private:
  // Sums up to this size ride along with the failure flag.
  static constexpr std::size_t short_sum = 15;

  [[noreturn]] void fail(const Failure &failure);
  [[noreturn]] void share_failure(const std::string *own_message);

  int size_ = 1;
  int rank_ = 0;
};

} // namespace gpucoord
