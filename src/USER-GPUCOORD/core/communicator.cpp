#include "core/communicator.h"

#include <algorithm>
#include <utility>

namespace gpucoord {
namespace {

constexpr std::size_t largest_message = std::size_t{1} << 27; // MPI can count its bytes.

void keep_own(const double * /*from*/, double * /*into*/) {}

Communicator::Merge maximum_of(std::size_t count)
{
  return [count](const double *from, double *into) {
    for (std::size_t k = 0; k < count; ++k) into[k] = std::max(into[k], from[k]);
  };
}

} // namespace

void Communicator::complete_exchanges()
{
  if (const auto promised = std::exchange(announced_, std::nullopt)) send_and_receive(*promised);
  finish_exchange();
}

bool Communicator::reduce_checked(bool failed, double *values, std::size_t count, const Merge &how)
{
  complete_exchanges();
  ++all_reduces_;
  message_[0] = failed ? 1 : 0;
  std::copy_n(values, count, &message_[1]);
  fold(message_.data(), static_cast<int>(1 + room_), [&how](const double *from, double *into) {
    into[0] = std::max(into[0], from[0]);
    if (into[0] == 0) how(from + 1, into + 1);
  });
  if (message_[0] != 0) return true;
  std::copy_n(&message_[1], count, values);
  return false;
}

void Communicator::merge(double *values, std::size_t count, const Merge &how)
{
  if (size_ == 1) return;
  const bool rides = takes_one_all_reduce(count);
  if (reduce_checked(false, values, rides ? count : 0, rides ? how : keep_own))
    share_failure(nullptr);
  if (!rides) fold(values, static_cast<int>(count), how);
}

void Communicator::widen(std::size_t count)
{
  if (size_ == 1 || count <= room_ || count > widest_all_reduce) return;
  message_.resize(1 + count);
  agree();
  room_ = count;
}

void Communicator::sum(double *values, std::size_t count)
{
  const std::size_t riding = takes_one_all_reduce(count) ? count : 0;
  merge(values, riding, [riding](const double *from, double *into) {
    std::transform(from, from + riding, into, into, std::plus<>());
  });

  for (std::size_t done = riding; done < count; done += largest_message)
    add_up(values + done, static_cast<int>(std::min(count - done, largest_message)));
}

double Communicator::sum(double value)
{
  sum(&value, 1);
  return value;
}

void Communicator::max(double *values, std::size_t count)
{
  merge(values, count, maximum_of(count));
}

double Communicator::max(double value)
{
  max(&value, 1);
  return value;
}

void Communicator::from_first(std::vector<double> &numbers, const std::exception_ptr &failure)
{
  numbers.push_back(failure ? 1 : 0);
  for (std::size_t done = 0; done < numbers.size(); done += largest_message)
    broadcast(&numbers[done],
              static_cast<int>(sizeof(double) * std::min(numbers.size() - done, largest_message)),
              0);
  if (failure) std::rethrow_exception(failure);
  if (numbers.back() != 0) agree();
  numbers.pop_back();
}

const std::vector<double> &Communicator::of_each_rank(int mine)
{
  of_each_rank_.assign(size_, 0);
  of_each_rank_[rank_] = mine;
  sum(of_each_rank_.data(), of_each_rank_.size());
  return of_each_rank_;
}

int Communicator::sum_before(int mine)
{
  const std::vector<double> &all = of_each_rank(mine);
  return static_cast<int>(std::accumulate(all.begin(), all.begin() + rank_, 0.0));
}

void Communicator::all_gather(const double *mine, double *all, const std::vector<int> &counts,
                              int width)
{
  agree();
  gather(mine, all, counts, width);
}

bool Communicator::gather_on_first(const double *mine, int count, double *all, int expected,
                                   int width)
{
  counts_.resize(size_);
  const std::vector<double> &counts = of_each_rank(count);
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (total != expected || total * width > largest_message) return false;
  std::copy(counts.begin(), counts.end(), counts_.begin());
  gather_to_first(mine, all, counts_, width);
  return true;
}

void Communicator::start_exchange(const Exchange &messages)
{
  if (!std::exchange(announced_, std::nullopt)) {
    make_room(messages);
    agree();
  }
  send_and_receive(messages);
}

void Communicator::gather(const double *mine, double *all, const std::vector<int> &counts,
                          int width)
{
  std::copy_n(mine, static_cast<std::size_t>(counts[0]) * width, all);
}

void Communicator::fail(const Failure &failure)
{
  reduce_checked(true, nullptr, 0, keep_own);
  const std::string message =
      std::to_string(failure.line()) + '\n' + failure.file() + '\n' + failure.what();
  share_failure(&message);
}

// The lowest failed rank tells the others what happened.
void Communicator::share_failure(const std::string *own_message)
{
  double highest = own_message != nullptr ? -rank_ : -size_;
  fold(&highest, 1, maximum_of(1));
  const auto root = static_cast<int>(-highest);
  std::string message = own_message != nullptr ? *own_message : "";
  auto length = static_cast<int>(message.size());
  broadcast(&length, sizeof length, root);
  message.resize(length);
  broadcast(message.data(), length, root);
  const std::size_t file = message.find('\n') + 1;
  const std::size_t text = message.find('\n', file) + 1;
  throw SharedFailure(message.substr(text), message.substr(file, text - 1 - file),
                      std::stoi(message));
}

} // namespace gpucoord
