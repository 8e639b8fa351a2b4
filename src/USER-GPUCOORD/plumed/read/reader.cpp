#include "plumed/read/reader.h"

#include "core/failure.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <optional>

namespace gpucoord {
namespace {

constexpr int max_depth = 32;
// Files that include others twice over would otherwise grow without bound.
constexpr std::size_t max_actions = 200000;

class FileReader {
public:
  FileReader(const std::string &file, const std::string &suffix)
      : file_(file), stream_(with_suffix(file, suffix))
  {
    if (!stream_.is_open()) stream_.open(file);
    stream_.peek();
    if (stream_.fail())
      throw Failure("can't read PLUMED input " + file + ": " + std::strerror(errno));
  }

  std::optional<PlumedAction> next()
  try {
    Words words;
    std::string text;
    long first_line = 0;
    bool continued = false;
    int depth = 0;
    for (std::string line; (words.empty() || continued) && read_line(line);) {
      if (words.empty() && !continued) {
        text.clear();
        first_line = line_number_;
      }
      text += line + "\n";
      const bool joins_last = depth > 0;
      Words more = split_words(without_comment(line), " \t", depth);
      if (!more.empty()) continued = follow_dots(continued, words, more);
      for (std::size_t k = 0; k < more.size(); ++k) {
        if (k == 0 && joins_last && !words.empty())
          words.back() += " " + more[k];
        else
          words.push_back(more[k]);
      }
      if (depth > 0 && !continued) break;
    }
    if (depth > 0) throw Failure("a '{' is never closed");
    if (words.empty()) return {};
    PlumedAction action = PlumedAction::of(std::move(words));
    // The end of a file closes a block, which must not swallow what follows an INCLUDE.
    action.text = continued ? text + "...\n" : text;
    action.line = first_line;
    return action;
  } catch (const Failure &failure) {
    throw Failure("PLUMED input " + file_ + ", line " + std::to_string(line_number_) + ": " +
                  failure.what());
  }

  bool had_byte_order_mark = false;

private:
  static std::string_view without_comment(std::string_view line)
  {
    line = line.substr(0, line.find('#'));
    return line.substr(0, line.find_last_not_of(" \t") + 1);
  }

  // Takes "..." out of a line's words, and tells whether the action goes on.
  static bool follow_dots(bool continued, const Words &earlier, Words &more)
  {
    if (continued && more.front() == "...") {
      if (more.size() > 2 || (more.size() == 2 && (earlier.empty() || more[1] != earlier[0])))
        throw Failure("only the action's first word may follow the closing '...'");
      more.clear();
      return false;
    }
    if (more.back() != "...") return continued;
    more.pop_back();
    return true;
  }

  bool read_line(std::string &line)
  {
    if (!std::getline(stream_, line)) return false;
    if (++line_number_ == 1 && starts_with(line, "\xEF\xBB\xBF")) {
      line.erase(0, 3);
      had_byte_order_mark = true;
    }
    if (line.find('\0') != line.npos)
      throw Failure("this is not plain text: save the file as UTF-8, uncompressed");
    if (!line.empty() && line.back() == '\r') line.pop_back();
    if (line.find('\r') != line.npos)
      throw Failure("a line ends in a bare carriage return: save the file with LF or CRLF");
    return true;
  }

  std::string file_;
  std::ifstream stream_;
  long line_number_ = 0;
};

std::string included_file(const PlumedAction &action, const std::string &suffix)
{
  std::string file = action.value("FILE");
  if (file.empty()) throw Failure("INCLUDE needs FILE= and a file's name");
  if (!starts_with(file, "@replicas:")) return file;
  const Words files = split_list(file.substr(file.find(':') + 1));
  const std::size_t replica = suffix.empty() ? 0 : std::stoul(suffix.substr(1));
  if (replica >= files.size()) throw Failure("INCLUDE has no file for this replica: " + file);
  return files[replica];
}

void read_into(PlumedText &text, const std::string &file, const std::string &suffix, int depth)
{
  if (depth > max_depth) throw Failure("PLUMED input " + file + " includes itself");
  FileReader reader(file, suffix);
  while (std::optional<PlumedAction> action = reader.next()) {
    if (text.actions.size() >= max_actions)
      throw Failure("PLUMED input " + file + " has more than " + std::to_string(max_actions) +
                    " actions");
    const bool ends = action->name == "ENDPLUMED";
    if (ends && depth == 0) break;
    if (action->name == "INCLUDE")
      read_into(text, included_file(*action, suffix), suffix, depth + 1);
    text.actions.push_back(ends || action->name == "INCLUDE" ? placeholder_action() : *action);
    if (ends) break;
  }
  if (reader.had_byte_order_mark) text.as_written = false;
}

} // namespace

PlumedText read_plumed_text(const std::string &file, const std::string &suffix)
{
  PlumedText text;
  read_into(text, file, suffix, 0);
  return text;
}

std::string with_suffix(std::string file, const std::string &suffix)
{
  if (file == "/dev/null") return file;
  const std::size_t dot = file.rfind('.');
  const bool has_extension = dot != std::string::npos && file.size() - dot <= 5 &&
                             file.find('/', dot) == std::string::npos;
  return file.insert(has_extension ? dot : file.size(), suffix);
}

PlumedAction placeholder_action() { return PlumedAction::of({"INCLUDE", "FILE=/dev/null"}); }

} // namespace gpucoord
