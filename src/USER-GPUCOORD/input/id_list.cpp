#include "input/id_list.h"

#include "core/failure.h"
#include "kernels/tiles.h"

#include <charconv>
#include <optional>
#include <string_view>

namespace gpucoord {
namespace {

// Takes a positive whole number off the front.
std::optional<std::int64_t> take_number(std::string_view &text)
{
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number < 1) return {};
  text.remove_prefix(end - text.data());
  return number;
}

bool take(std::string_view &text, char mark)
{
  if (text.empty() || text.front() != mark) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<IdRange> parse_range(std::string_view text)
{
  const std::optional<std::int64_t> first = take_number(text);
  const bool is_range = take(text, '-');
  const std::optional<std::int64_t> last = is_range ? take_number(text) : first;
  const std::optional<std::int64_t> stride = is_range && take(text, ':') ? take_number(text) : 1;
  if (!first || !last || !stride || !text.empty() || *last < *first) return {};
  return IdRange{*first, *stride, (*last - *first) / *stride + 1};
}

} // namespace

std::vector<IdRange> parse_id_list(const std::string &text, const std::string &what)
{
  std::vector<IdRange> ranges;
  std::int64_t count = 0;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string item = text.substr(start, text.find(',', start) - start);
    start += item.size() + 1;
    const std::optional<IdRange> range = parse_range(item);
    if (!range)
      throw Failure(what + " must be atom IDs and rising ranges with no blanks, such as " +
                    "1,7,10-300:3, but has '" + item.substr(0, 80) + "'");
    if (range->count > max_sites - count)
      throw Failure(what + " lists more than " + std::to_string(max_sites) + " atoms");
    count += range->count;
    ranges.push_back(*range);
  }
  return ranges;
}

} // namespace gpucoord
