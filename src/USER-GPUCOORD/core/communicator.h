// The ranks that share a variable, and how a failure on one of them reaches all.
//
// Every collective starts with a *checked all-reduce*. That has one agreed size, and carries a
// failure flag and, if they fit, the collective's own numbers. A rank that fails joins the next one
// through guard(), wherever the others are, so nobody waits for ever.
#pragma once

#include "core/failure.h"

#include <exception>
#include <functional>
#include <new>
#include <numeric>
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
  [[nodiscard]] long all_reduces() const { return all_reduces_; }
  [[nodiscard]] bool takes_one_all_reduce(std::size_t count) const
  {
    return size_ == 1 || count <= room_;
  }

  void agree() { sum(nullptr, 0); }
  void sum(double *values, std::size_t count);
  double sum(double value);
  void max(double *values, std::size_t count);
  double max(double value);
  void merge(double *values, std::size_t count, const Merge &how);

  // Lets this many numbers ride in a checked all-reduce, unless they are too many to send in every
  // one. A guard may then not mix this communicator's collectives with another's.
  void widen(std::size_t count);

  // The first rank's numbers replace the others', which must be as many, or else its `failure`
  // reaches all. This is no all-reduce, so no other rank may have failed since the last one.
  void from_first(std::vector<double> &numbers, const std::exception_ptr &failure);

  // Over the ranks before this one.
  int sum_before(int mine);

  // Takes `width` doubles an item, and counts of items by rank.
  void all_gather(const double *mine, double *all, const std::vector<int> &counts, int width);

  // The same for the first rank alone, from ranks that know only their own count. Unless the items
  // are as many as `expected`, none is sent, and all ranks get false.
  bool gather_on_first(const double *mine, int count, double *all, int expected, int width);

  // Sends items of doubles, which are in the order of the ranks that `counts` names. The same goes
  // for those that arrive, from ranks that this one need not know of.
  template <class Item> struct Parcels {
    std::vector<Item> items;
    std::vector<int> counts;
  };
  template <class Item> Parcels<Item> route(const Parcels<Item> &out)
  {
    if (size_ == 1) return out;
    Parcels<Item> in{{}, std::vector<int>(size_)};
    agree();
    swap_counts(out.counts.data(), in.counts.data());
    in.items.resize(std::accumulate(in.counts.begin(), in.counts.end(), std::size_t{0}));
    exchange({reinterpret_cast<const double *>(out.items.data()), &out.counts,
              reinterpret_cast<double *>(in.items.data()), &in.counts,
              sizeof(Item) / sizeof(double)});
    return in;
  }

  // Puts the items in the order of rank_of(item), and otherwise keeps theirs.
  template <class Item, class RankOf>
  [[nodiscard]] Parcels<Item> parcels_of(const std::vector<Item> &items,
                                         const RankOf &rank_of) const
  {
    Parcels<Item> parcels{items, std::vector<int>(size_)};
    for (const Item &item : items) ++parcels.counts[rank_of(item)];
    std::vector<int> next(size_);
    std::exclusive_scan(parcels.counts.begin(), parcels.counts.end(), next.begin(), 0);
    for (const Item &item : items) parcels.items[next[rank_of(item)]++] = item;
    return parcels;
  }

  void exchange(const Exchange &messages)
  {
    start_exchange(messages);
    finish_exchange();
  }

  // Between these two, the rank may do other work. A checked all-reduce finishes the exchange too.
  void start_exchange(const Exchange &messages);
  void finish_exchange() { await_messages(); }

  // Promises that the next collective is this exchange, which then needs no all-reduce: a rank that
  // fails in between sends what its buffer holds, and tells the others afterwards. Nothing that can
  // fail may lie between the last collective and the promise, so it must have had room before.
  void announce(const Exchange &messages) { announced_ = messages; }
  virtual void make_room(const Exchange & /*messages*/) {}

  // Keeps that promise, and finishes any exchange, as a checked all-reduce would.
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

  virtual void broadcast(void * /*bytes*/, int /*count*/, int /*root*/) {}
  virtual void swap_counts(const int * /*to_each*/, int * /*from_each*/) {}
  virtual void gather(const double *mine, double *all, const std::vector<int> &counts, int width);
  virtual void gather_to_first(const double *mine, double *all, const std::vector<int> &counts,
                               int width)
  {
    gather(mine, all, counts, width);
  }

  // Neither may allocate. The second does nothing if no message is under way.
  virtual void send_and_receive(const Exchange & /*messages*/) {}
  virtual void await_messages() {}

private:
  // An all-reduce of up to this size costs little more than its latency.
  static constexpr std::size_t widest_all_reduce = 4096;

  const std::vector<double> &of_each_rank(int mine);

  // Whether any rank has failed.
  bool reduce_checked(bool failed, double *values, std::size_t count, const Merge &how);
  [[noreturn]] void fail(const Failure &failure);
  [[noreturn]] void share_failure(const std::string *own_message);

  int size_ = 1;
  int rank_ = 0;
  long all_reduces_ = 0;
  std::size_t room_ = 15;                                        // With the flag, two cache lines.
  std::vector<double> message_ = std::vector<double>(1 + room_); // The flag comes first.
  std::optional<Exchange> announced_;
  std::vector<double> of_each_rank_;
  std::vector<int> counts_;
};

} // namespace gpucoord
