#include "plumed/read/keywords.h"

#include "core/failure.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>

namespace gpucoord {

PlumedKeywords::PlumedKeywords(Words words, PlumedOracle &oracle, int replica)
    : words_(std::move(words)), oracle_(oracle), replica_(replica)
{
}

PlumedKeywords::PlumedKeywords(const PlumedAction &action, PlumedOracle &oracle, int replica)
    : PlumedKeywords(Words(action.words.begin() + 1, action.words.end()), oracle, replica)
{
  if (action.value("LABEL") == action.label) text("LABEL");
}

bool PlumedKeywords::flag(const std::string &name)
{
  const auto found = std::find(words_.begin(), words_.end(), name);
  if (found == words_.end()) return false;
  words_.erase(found);
  return true;
}

std::string PlumedKeywords::for_replica(const std::string &value) const
{
  if (replica_ < 0 || !starts_with(value, "@replicas:")) return value;
  const Words entries = split_list(value.substr(value.find(':') + 1));
  if (replica_ >= static_cast<int>(entries.size()))
    throw Failure("'" + value + "' has no entry for this replica");
  return entries[replica_];
}

std::optional<std::string> PlumedKeywords::text(const std::string &key)
{
  const auto found = std::find_if(words_.begin(), words_.end(),
                                  [&](const std::string &word) { return key_of(word) == key; });
  if (found == words_.end()) return {};
  const std::string value = value_of(*found);
  if (value.empty()) throw Failure(key + "= has no value");
  words_.erase(found);
  return for_replica(value);
}

std::optional<Words> PlumedKeywords::list(const std::string &key)
{
  const std::optional<std::string> value = text(key);
  if (!value) return {};
  Words entries = split_list(*value);
  for (std::string &entry : entries) entry = for_replica(entry);
  return entries;
}

std::vector<std::pair<std::string, Words>> PlumedKeywords::numbered_lists(const std::string &stem,
                                                                          int first)
{
  std::map<std::string, std::string *> by_key;
  for (std::string &word : words_) by_key.emplace(key_of(word), &word);
  std::vector<std::pair<std::string, Words>> lists;
  for (std::string key; by_key.count(key = stem + std::to_string(first++)) != 0;) {
    PlumedKeywords one(Words{std::exchange(*by_key[key], {})}, oracle_, replica_);
    lists.emplace_back(key, one.list(key).value_or(Words{}));
  }
  words_.erase(std::remove(words_.begin(), words_.end(), ""), words_.end());
  return lists;
}

double PlumedKeywords::to_number(const std::string &word) const
{
  const double value = oracle_.number(word);
  if (!std::isfinite(value)) throw Failure("'" + word + "' is not a number");
  return value;
}

std::optional<double> PlumedKeywords::number(const std::string &key)
{
  const std::optional<std::string> value = text(key);
  if (!value) return {};
  return to_number(*value);
}

// PLUMED may have another way to say the same, so the action need not be wrong.
std::string PlumedKeywords::required_text(const std::string &key)
{
  const std::optional<std::string> value = text(key);
  if (!value) throw Failure("we take it only with " + key);
  return *value;
}

double PlumedKeywords::required_number(const std::string &key)
{
  return to_number(required_text(key));
}

std::vector<double> PlumedKeywords::numbers(const std::string &key)
{
  std::vector<double> values;
  for (const std::string &word : list(key).value_or(Words{})) values.push_back(to_number(word));
  return values;
}

Vec3d PlumedKeywords::required_vector(const std::string &key)
{
  const std::vector<double> values = numbers(key);
  if (values.size() != 3) throw Failure(key + " needs three numbers");
  return {values[0], values[1], values[2]};
}

void PlumedKeywords::finish() const
{
  if (words_.empty()) return;
  const std::string &word = words_.front();
  throw Failure("we don't take '" + word.substr(0, word.find('=')) + "' here");
}

std::string exact_text(double number)
{
  std::array<char, 32> text{};
  return {text.data(),
          static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%.17g", number))};
}

double with_six_digits(double number)
{
  std::stringstream text;
  text << number;
  text >> number;
  return number;
}

} // namespace gpucoord
