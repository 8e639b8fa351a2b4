#pragma once

#include <cstddef>
#include <initializer_list>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace gpucoord {

// Reads a command's words in order. Each error names the word and what it was meant to be.
class Arguments {
public:
  explicit Arguments(std::vector<std::string> words) : words_(std::move(words)) {}

  [[nodiscard]] bool done() const { return next_ == words_.size(); }
  [[nodiscard]] bool next_starts_with(const std::string &prefix, std::size_t skipped = 0) const;
  [[nodiscard]] bool next_is(const std::string &literal) const
  {
    return !done() && words_[next_] == literal;
  }
  bool accept(const std::string &literal);

  // The next word, which must not have been a keyword before.
  std::string keyword();
  [[nodiscard]] bool saw(const std::string &keyword) const { return keywords_.count(keyword) != 0; }
  void forbid_together(const std::string &a, const std::string &b) const;

  std::string word(const std::string &what);
  std::string compute_id(const std::string &what);
  double number(const std::string &what);
  double positive(const std::string &what);
  int integer(const std::string &what, int least, int most);
  bool yes_or_no(const std::string &what);

  // The position of the next word among `names`.
  std::size_t choice(const std::string &what, const std::vector<std::string> &names);

private:
  std::vector<std::string> words_;
  std::size_t next_ = 0;
  std::set<std::string> keywords_;
};

} // namespace gpucoord
