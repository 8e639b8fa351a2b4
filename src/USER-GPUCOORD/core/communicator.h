// The ranks that share a variable, and how a failure on one of them reaches all.
//
// Every collective starts with a *meeting*: an all-reduce of one agreed size, which carries a
// failure flag and, if they fit, the collective's own numbers. A rank that fails joins the next
// meeting through guard(), wherever the others are, so nobody waits for ever.
#pragma once

#include "core/failure.h"

#include <functional>
#include <new>
#include <optional>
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

// Messages between neighbours, with `width` doubles an item. The counts of items go by rank, and
// then by rank again for each further part of the buffers.
struct Exchange {
  const double *out;
  const std::vector<int> *out_counts;
  double *in;
  const std::vector<int> *in_counts;
  int width;
};

// On its own, this class is the communicator of a serial run. Counts are in doubles.
class Communicator {
public:
  // Folds some ranks' numbers into those of others.
  using Merge = std::function<void(const double *from, double *into)>;

  Communicator() = default;
  Communicator(const Communicator &) = delete;
  Communicator &operator=(const Communicator &) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] long all_reduces() const { return meetings_; }

  void agree() { sum(nullptr, 0); }
  void sum(double *values, std::size_t count);
  double sum(double value);
  void max(double *values, std::size_t count);
  double max(double value);
  void merge(double *values, std::size_t count, const Merge &how);

  // Lets this many numbers ride in a meeting, unless they are too many to send in every one. A
  // guard may then not mix this communicator's collectives with another's.
  void widen(std::size_t count);

  // One number from each rank.
  std::vector<int> all_gather(int mine);

  // Takes `width` doubles an item, and counts of items by rank.
  void all_gather(const double *mine, double *all, const std::vector<int> &counts, int width);

  // Between these two, the rank may do other work. A meeting finishes the exchange too.
  void start_exchange(const Exchange &messages);
  void finish_exchange() { await_messages(); }

  // Promises that the next collective is this exchange, which then needs no meeting: a rank that
  // fails in between sends what its buffer holds, and tells the others afterwards. Nothing that can
  // fail may lie between the last collective and the promise, so it must have had room before.
  void announce(const Exchange &messages) { announced_ = messages; }
  virtual void make_room(const Exchange & /*messages*/) {}

  // Keeps that promise, and finishes any exchange, as a meeting would.
  void complete_exchanges();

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

  // All-reduces. Each gives the same bits on all ranks.
  virtual void add_up(double * /*values*/, int /*count*/) {}
  virtual void fold(double * /*values*/, int /*count*/, const Merge & /*how*/) {}

  virtual void gather(const double *mine, double *all, const std::vector<int> &counts, int width);

  // Neither may allocate. The second does nothing if no message is under way.
  virtual void send_and_receive(const Exchange & /*messages*/) {}
  virtual void await_messages() {}

private:
  // An all-reduce of up to this size costs little more than its latency.
  static constexpr std::size_t widest_meeting = 4096;

  // Whether any rank has failed.
  bool meet(bool failed, double *values, std::size_t count, const Merge &how);
  [[noreturn]] void fail(const Failure &failure);
  [[noreturn]] void share_failure(const std::string *own_message);

  int size_ = 1;
  int rank_ = 0;
  long meetings_ = 0;
  std::size_t room_ = 15;
  std::vector<double> message_ = std::vector<double>(1 + room_); // The flag comes first.
  std::optional<Exchange> announced_;
};

} // namespace gpucoord
