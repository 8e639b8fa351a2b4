#include "device/compaction.h"

#include <climits>
#include <numeric>

namespace gpucoord {
namespace {

void require_countable(std::size_t count)
{
  if (count > INT_MAX) throw Failure("more sites than one rank can count: use more ranks");
}

} // namespace

Marks Compaction::begin(int lists, int items)
{
  const int blocks = ceil_div(items, Marks::block_words * Marks::word_bits);
  const std::size_t all_blocks = static_cast<std::size_t>(lists) * blocks;
  require_countable(all_blocks * Marks::block_words);
  Word *count = words_.assign_zeros(all_blocks * (1 + Marks::block_words));
  lists_ = lists;
  return marks_ = {count + all_blocks, count, blocks};
}

std::vector<int> Compaction::finish(Buffer<int> &lists)
{
  const int all_blocks = lists_ * marks_.blocks;
  std::vector<Word> places;
  words_.read(places, all_blocks);
  places.push_back(0);
  std::exclusive_scan(places.begin(), places.end(), places.begin(), Word{0});
  require_countable(places.back());
  mailbox_.post(marks_.count, places.data(), all_blocks * sizeof(Word));
  backend_.enqueue(ListMarked{marks_, lists.reserve(places.back())}, all_blocks);
  std::vector<int> starts(lists_ + 1);
  for (int k = 0; k <= lists_; ++k) starts[k] = static_cast<int>(places[k * marks_.blocks]);
  return starts;
}

} // namespace gpucoord
