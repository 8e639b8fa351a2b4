#include "input/pair_file.h"

#include "core/failure.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <iterator>
#include <numeric>
#include <optional>
#include <string_view>

namespace gpucoord {
namespace {

struct PairLine {
  std::int64_t id[2];
  long line;
};

[[noreturn]] void reject(const std::string &file, long line, const std::string &problem)
{
  throw Failure("pairs file " + file + ", line " + std::to_string(line) + ": " + problem);
}

std::string_view trimmed(std::string_view text)
{
  constexpr std::string_view padding = " \t\"";
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

// A line's cells are parted by semicolons, else by commas, else by blanks: never by a mixture.
// Returns the column of the first cell that isn't empty, and leaves out those that are.
std::size_t split(std::string_view line, std::vector<std::string_view> &cells)
{
  const auto has = [&](char letter) { return line.find(letter) != std::string_view::npos; };
  const std::string_view separators = has(';') ? ";" : has(',') ? "," : " \t";
  cells.clear();
  std::size_t first_column = 0;
  for (line = trimmed(line); !line.empty();) {
    const std::string_view cell = line.substr(0, line.find_first_of(separators));
    line.remove_prefix(std::min(cell.size() + 1, line.size()));
    if (!trimmed(cell).empty()) cells.push_back(trimmed(cell));
    if (cells.empty()) ++first_column;
  }
  return first_column;
}

// Takes "12.0" and NumPy's default "1.2e+01" too, but not "1.000", which may be a thousand.
std::optional<std::int64_t> to_id(std::string_view cell)
{
  const std::size_t point = cell.find('.');
  if (point != std::string_view::npos && cell.size() - point == 4 &&
      cell.find_first_of("eE") == std::string_view::npos)
    return {};
  double value = 0;
  const char *first = &cell.front();
  const char *end = first + cell.size();
  const auto parsed = std::from_chars(first, end, value);
  const bool in_range = value >= 1 && value < 9e15;
  if (parsed.ec != std::errc() || parsed.ptr != end || !in_range) return {};
  const auto id = static_cast<std::int64_t>(value);
  return static_cast<double>(id) == value ? std::optional(id) : std::nullopt;
}

// A header has no number but within a name, like "atom1", and doesn't give two columns one name.
// Anything else may be a mistyped or a lost pair.
bool is_header(std::string_view line, const std::vector<std::string_view> &cells)
{
  bool in_name = false;
  for (const char letter : line) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isdigit(code) != 0 && !in_name) return false;
    in_name = std::isalnum(code) != 0 || (in_name && std::strchr("_-.#[(", letter) != nullptr);
  }
  return cells.size() != 2 || cells[0] != cells[1];
}

// A spreadsheet's error in the first column looks like a comment, but stands for a lost pair.
std::string_view without_comment(std::string_view line)
{
  for (const std::string_view error :
       {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"})
    if (line.substr(0, error.size()) == error) return line;
  return line.substr(0, line.find('#'));
}

std::vector<PairLine> parse(std::string_view text, const std::string &file)
{
  if (text.find('\0') != std::string_view::npos)
    throw Failure("pairs file " + file + " is binary or UTF-16: save it as UTF-8 text");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.substr(0, byte_order_mark.size()) == byte_order_mark)
    text.remove_prefix(byte_order_mark.size());

  std::vector<PairLine> pairs;
  std::vector<std::string_view> fields;
  std::size_t pairs_column = 0;
  for (long number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.substr(0, 2) == "\r\n" ? 2 : std::min<std::size_t>(1, text.size()));
    const std::size_t column = split(without_comment(line), fields);
    if (fields.empty()) continue;
    if (pairs.empty() && is_header(without_comment(line), fields)) continue;
    if (pairs.empty()) pairs_column = column;

    const std::optional<std::int64_t> first = to_id(fields.front());
    const std::optional<std::int64_t> second = to_id(fields.back());
    if (fields.size() != 2 || !first || !second)
      reject(file, number,
             "expected two atom IDs, found '" + std::string(line.substr(0, 80)) +
                 "': write them as plain whole numbers, and start a comment with #");
    if (column != pairs_column)
      reject(file, number,
             "the IDs are in other columns than on line " + std::to_string(pairs.front().line));
    if (*first == *second)
      reject(file, number, "atom " + std::to_string(*first) + " is paired with itself");
    pairs.push_back({{*first, *second}, number});
  }
  if (pairs.empty()) throw Failure("pairs file " + file + " lists no pairs");
  return pairs;
}

// The ends of all pairs, numbered 2 * pair + side, in the order of their atom IDs, and in the
// file's order for each atom.
std::vector<std::size_t> ends_by_id(const std::vector<PairLine> &pairs)
{
  std::vector<std::size_t> ends(2 * pairs.size());
  std::iota(ends.begin(), ends.end(), 0);
  std::sort(ends.begin(), ends.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(pairs[a / 2].id[a % 2], a) < std::pair(pairs[b / 2].id[b % 2], b);
  });
  return ends;
}

} // namespace

PairList read_pairs(std::istream &text, const std::string &file)
{
  const std::vector<PairLine> pairs =
      parse(std::string(std::istreambuf_iterator<char>(text), {}), file);
  const std::vector<std::size_t> ends = ends_by_id(pairs);

  PairList list;
  list.file = file;
  std::vector<int> atom_of_end(ends.size());
  for (std::size_t k = 0; k < ends.size(); ++k) {
    const PairLine &pair = pairs[ends[k] / 2];
    if (list.ids.empty() || list.ids.back() != pair.id[ends[k] % 2]) {
      list.ids.push_back(pair.id[ends[k] % 2]);
      list.first_line.push_back(pair.line);
      list.first.push_back(static_cast<std::int64_t>(k));
    }
    atom_of_end[ends[k]] = static_cast<int>(list.ids.size() - 1);
  }
  list.first.push_back(static_cast<std::int64_t>(ends.size()));

  // Where each atom was last entered as a partner: within the current atom's run, it is a repeat.
  std::vector<std::int64_t> entered(list.ids.size(), -1);
  for (const std::size_t end : ends) {
    const int partner = atom_of_end[end ^ 1U];
    if (entered[partner] >= list.first[atom_of_end[end]]) {
      const PairLine &pair = pairs[end / 2];
      reject(file, pair.line,
             "the pair " + std::to_string(pair.id[0]) + " " + std::to_string(pair.id[1]) +
                 " repeats line " + std::to_string(pairs[ends[entered[partner]] / 2].line));
    }
    entered[partner] = static_cast<std::int64_t>(list.partner.size());
    list.partner.push_back(partner);
  }
  return list;
}

PairList read_pair_file(const std::string &file)
{
  std::ifstream text(file, std::ios::binary);
  text.peek(); // A directory opens, and fails only here.
  if (text.fail()) throw Failure("can't read pairs file " + file + ": " + std::strerror(errno));
  return read_pairs(text, file);
}

} // namespace gpucoord
