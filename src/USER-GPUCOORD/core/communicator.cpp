#include "core/communicator.h"

#include <algorithm>
#include <array>

namespace gpucoord {

void Communicator::sum(double *values, std::size_t count)
{
  if (size_ == 1) return;
  const std::size_t riding = count <= short_sum ? count : 0;
  std::array<double, short_sum + 1> message{};
  std::copy_n(values, riding, message.begin());
  reduce(message.data(), short_sum + 1, false);
  if (message[short_sum] != 0) share_failure(nullptr);
  std::copy_n(message.begin(), riding, values);

  constexpr std::size_t largest_message = std::size_t{1} << 27;
  for (std::size_t done = riding; done < count; done += largest_message)
    reduce(values + done, static_cast<int>(std::min(count - done, largest_message)), false);
}

double Communicator::sum(double value)
{
  sum(&value, 1);
  return value;
}

void Communicator::max(double *values, std::size_t count)
{
  agree();
  reduce(values, static_cast<int>(count), true);
}

double Communicator::max(double value)
{
  max(&value, 1);
  return value;
}

std::vector<int> Communicator::all_gather(int mine)
{
  std::vector<double> all(size_);
  all[rank_] = mine;
  sum(all.data(), all.size());
  return {all.begin(), all.end()};
}

void Communicator::all_gather(const double *mine, double *all, const std::vector<int> &counts,
                              int width)
{
  agree();
  gather(mine, all, counts, width);
}

void Communicator::exchange(const double *out, const std::vector<int> &out_counts, double *in,
                            const std::vector<int> &in_counts, int width)
{
  agree();
  swap(out, out_counts, in, in_counts, width);
}

void Communicator::gather(const double *mine, double *all, const std::vector<int> &counts,
                          int width)
{
  std::copy_n(mine, static_cast<std::size_t>(counts[0]) * width, all);
}

void Communicator::fail(const Failure &failure)
{
  std::array<double, short_sum + 1> flag{};
  flag[short_sum] = 1;
  reduce(flag.data(), short_sum + 1, false);
  const std::string message =
      std::to_string(failure.line()) + '\n' + failure.file() + '\n' + failure.what();
  share_failure(&message);
}

// The lowest failed rank tells the others what happened.
void Communicator::share_failure(const std::string *own_message)
{
  double teller = own_message != nullptr ? -rank_ : -size_;
  reduce(&teller, 1, true);
  const bool telling = own_message != nullptr && teller == -rank_;
  double length = telling ? static_cast<double>(own_message->size()) : 0;
  reduce(&length, 1, false);
  std::vector<double> letters(static_cast<std::size_t>(length));
  if (telling) letters.assign(own_message->begin(), own_message->end());
  reduce(letters.data(), static_cast<int>(length), false);
  const std::string message(letters.begin(), letters.end());
  const std::size_t file = message.find('\n') + 1;
  const std::size_t text = message.find('\n', file) + 1;
  throw SharedFailure(message.substr(text), message.substr(file, text - 1 - file),
                      std::stoi(message));
}

} // namespace gpucoord
