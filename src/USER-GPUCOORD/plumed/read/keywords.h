// Takes the keywords of an action or of a {...} one by one, so that an unknown one is noticed.
#pragma once

#include "core/vec3.h"
#include "plumed/read/oracle.h"

#include <optional>

namespace gpucoord {

class PlumedKeywords {
public:
  // A negative `replica` leaves "@replicas:" unread, as PLUMED does within braces.
  PlumedKeywords(Words words, PlumedOracle &oracle, int replica = -1);
  PlumedKeywords(const PlumedAction &action, PlumedOracle &oracle, int replica);

  bool flag(const std::string &name);
  std::optional<std::string> text(const std::string &key);
  std::optional<Words> list(const std::string &key);
  // KEY1, KEY2 and so on, each with its keyword. This takes linear time, even for thousands.
  std::vector<std::pair<std::string, Words>> numbered_lists(const std::string &stem, int first = 1);
  std::optional<double> number(const std::string &key);
  std::string required_text(const std::string &key);
  double required_number(const std::string &key);
  std::vector<double> numbers(const std::string &key); // Empty if it is not there.
  Vec3d required_vector(const std::string &key);
  [[nodiscard]] double to_number(const std::string &word) const;

  // Throws if any word is left.
  void finish() const;

private:
  [[nodiscard]] std::string for_replica(const std::string &value) const;

  Words words_;
  PlumedOracle &oracle_;
  int replica_;
};

// With all its digits.
std::string exact_text(double number);

// As it comes out when PLUMED passes it through text.
double with_six_digits(double number);

} // namespace gpucoord
