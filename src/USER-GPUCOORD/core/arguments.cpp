#include "core/arguments.h"

#include "core/failure.h"

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>

namespace gpucoord {

bool Arguments::next_starts_with(const std::string &prefix, std::size_t skipped) const
{
  return next_ + skipped < words_.size() &&
         words_[next_ + skipped].compare(0, prefix.size(), prefix) == 0;
}

bool Arguments::accept(const std::string &literal)
{
  if (!next_is(literal)) return false;
  ++next_;
  return true;
}

std::string Arguments::keyword()
{
  std::string name = word("a keyword");
  if (!keywords_.insert(name).second) throw Failure("keyword '" + name + "' is repeated");
  return name;
}

void Arguments::forbid_together(const std::string &a, const std::string &b) const
{
  if (saw(a) && saw(b)) throw Failure("'" + a + "' can't be combined with '" + b + "'");
}

std::string Arguments::word(const std::string &what)
{
  if (done() || words_[next_].empty()) throw Failure("missing value for " + what);
  return words_[next_++];
}

std::string Arguments::compute_id(const std::string &what)
{
  const std::string text = word(what);
  if (text.size() < 3 || text.compare(0, 2, "c_") != 0)
    throw Failure(what + " must be c_ID, not '" + text + "'");
  return text.substr(2);
}

double Arguments::number(const std::string &what)
{
  const std::string text = word(what);
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  double value = 0;
  if (!(stream >> value) || !stream.eof() || !std::isfinite(value))
    throw Failure(what + " must be a number, not '" + text + "'");
  return value;
}

double Arguments::positive(const std::string &what)
{
  const double value = number(what);
  if (value <= 0) throw Failure(what + " must be positive, not " + format_number(value));
  // Squares and quotients of such numbers stay finite, and lengths in SI units fit.
  if (value < 1e-30 || value > 1e30)
    throw Failure(what + " must lie between 1e-30 and 1e30, not " + format_number(value));
  return value;
}

int Arguments::integer(const std::string &what, int least, int most)
{
  const double value = number(what);
  if (value != std::floor(value) || value < least || value > most)
    throw Failure(what + " must be an integer from " + std::to_string(least) + " to " +
                  std::to_string(most) + ", not " + format_number(value));
  return static_cast<int>(value);
}

bool Arguments::yes_or_no(const std::string &what)
{
  // LAMMPS takes these synonyms everywhere.
  if (accept("on") || accept("true")) return true;
  if (accept("off") || accept("false")) return false;
  return choice(what, {"yes", "no"}) == 0;
}

std::size_t Arguments::choice(const std::string &what, const std::vector<std::string> &names)
{
  const std::string text = word(what);
  const auto found = std::find(names.begin(), names.end(), text);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  std::string list;
  for (const std::string &name : names) list += (list.empty() ? "" : ", ") + name;
  throw Failure(what + " must be one of " + list + ", not '" + text + "'");
}

} // namespace gpucoord
