#include "colvars/read/coordination.h"

#include "core/failure.h"
#include "kernels/tiles.h"

#include "colvarmodule.h"
#include "colvarparse.h"
#include "colvarproxy.h"

#include <algorithm>
#include <set>
#include <sstream>

namespace gpucoord {
namespace {

using Kind = CoordNum::Kind;

// Reads a block with Colvars' own parser, leaving no mark on the component or in the log.
class Block : colvarparse {
public:
  explicit Block(std::string text) : text_(std::move(text)) {}

  template <class T> bool read(const char *key, T &value)
  {
    return get_keyval(text_, key, value, T(value), parse_silent);
  }

  std::vector<std::string> all(const char *key)
  {
    std::vector<std::string> found;
    std::size_t position = 0;
    for (std::string data; key_lookup(text_, key, &data, &position);) found.push_back(data);
    return found;
  }

  // Returns the keys that have been asked for.
  std::vector<std::string> require_no_other_key()
  {
    strip_values(text_);
    std::istringstream lines(text_);
    for (std::string line; std::getline(lines, line);) {
      std::string key;
      std::istringstream(line) >> key;
      if (!key.empty() &&
          std::count(allowed_keywords.begin(), allowed_keywords.end(), to_lower_cppstr(key)) == 0)
        throw Obstacle("it has the keyword '" + key + "'");
    }
    return {allowed_keywords.begin(), allowed_keywords.end()};
  }

private:
  std::string text_;
};

std::vector<int> read_ids(Block &block)
{
  std::vector<int> ids;
  for (const std::string &numbers : block.all("atomNumbers")) {
    std::istringstream in(numbers);
    const std::size_t before = ids.size();
    for (int id = 0; in >> id;) ids.push_back(id);
    if (!in.eof() || ids.size() == before) throw Obstacle("its atomNumbers are not all numbers");
  }
  for (const std::string &range : block.all("atomNumbersRange")) {
    std::istringstream in(range);
    int first = 0;
    int last = 0;
    char dash = 0;
    if (!(in >> first >> dash >> last) || dash != '-' || first < 1 || last < first)
      throw Obstacle("its atomNumbersRange '" + range + "' is not FIRST-LAST");
    if (ids.size() + (last - first) >= static_cast<std::size_t>(max_sites))
      throw Failure("a group lists more than " + std::to_string(max_sites) + " atoms");
    for (int k = 0; k <= last - first; ++k) ids.push_back(first + k);
  }
  if (std::string name; block.read("indexGroup", name)) {
    const std::vector<std::string> &names = cvm::main()->index_group_names;
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) throw Obstacle("there is no index group '" + name + "'");
    const std::vector<int> &members = *cvm::main()->index_groups[found - names.begin()];
    ids.insert(ids.end(), members.begin(), members.end());
  }
  // Colvars drops repeats.
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

bool overlap(const std::vector<int> &a, const std::vector<int> &b)
{
  const std::vector<int> &few = a.size() < b.size() ? a : b;
  const std::vector<int> &many = a.size() < b.size() ? b : a;
  return std::any_of(few.begin(), few.end(),
                     [&](int id) { return std::binary_search(many.begin(), many.end(), id); });
}

void read_function(Block &block, CoordNumText &text)
{
  CoordNum::Form &form = text.sum.form;
  const bool is_bond = form.kind == Kind::hydrogen_bond;
  double r0 = cvm::main()->proxy->angstrom_to_internal(is_bond ? 3.3 : 4.0);
  if (is_bond) form.m = 8;
  int frequency = 100;
  const bool has_cutoff = block.read("cutoff", r0);
  cvm::rvector r0xyz(r0, r0, r0);
  form.has_cutoff3 = form.kind != Kind::one_group && !is_bond && block.read("cutoff3", r0xyz);
  form.r0 = {std::abs(r0xyz.x), std::abs(r0xyz.y), std::abs(r0xyz.z)};
  block.read("expNumer", form.n);
  block.read("expDenom", form.m);
  if (form.kind != Kind::two_centres && !is_bond) block.read("tolerance", form.tolerance);
  if (form.tolerance != 0) block.read("pairListFrequency", frequency);
  text.keeps_pairs = form.tolerance != 0 && frequency > 1;

  if (has_cutoff && form.has_cutoff3) throw Obstacle("it has both cutoff and cutoff3");
  if (frequency < 1) throw Obstacle("its pairListFrequency is not positive");
  if (form.n % 2 != 0 || form.m % 2 != 0 || form.m <= form.n)
    throw Obstacle("expNumer and expDenom are not even numbers of which the first is smaller");
  // The limits of compute gpucoord, within which squares and quotients stay finite.
  if (form.n < 1 || form.n > 1000 || form.m > 2000)
    throw Obstacle("expNumer must be from 1 to 1000, and expDenom at most 2000");
  for (const double length : {form.r0.x, form.r0.y, form.r0.z})
    if (!(length >= 1e-30) || length > 1e30)
      throw Obstacle("its cutoff must lie between 1e-30 and 1e30, not " + format_number(length));
  if (form.tolerance != 0 && (!(form.tolerance >= 1e-30) || form.tolerance >= 1))
    throw Obstacle("its tolerance must lie between 1e-30 and 1, not " +
                   format_number(form.tolerance));
}

void read_power(Block &block, CoordNum::Form &form)
{
  // Beyond this, powers of ordinary distances may leave the range of a double.
  constexpr int highest = 100;
  bool takes_no_images = false;
  block.read("forceNoPBC", takes_no_images);
  block.read("exponent", form.n);
  form.r0 = {no_cutoff, no_cutoff, no_cutoff};
  if (takes_no_images) throw Obstacle("it has forceNoPBC");
  if (form.n < 2 || form.n > highest || form.n % 2 != 0)
    throw Obstacle("its exponent is no even number from 2 to " + std::to_string(highest));
}

} // namespace

CoordNumText CoordNumText::with_atoms(const std::vector<SiteList> &groups) const
{
  CoordNumText other{"", {sum.form, {}}};
  for (std::size_t s = 0; s < groups.size(); ++s)
    for (const SitePart &part : groups[s])
      for_each_id(part.ids, [&](std::int64_t id) { add_id(other.sum.ids[s], id); });
  Block block(config);
  for (const std::string &key : std::set<std::string>(keys.begin(), keys.end())) {
    for (std::string data : block.all(key.c_str())) {
      if (key == "group1" || key == "group2") {
        const std::vector<IdRange> &ids = other.sum.ids[key == "group1" ? 0 : 1];
        if (!ids.empty()) data = "atomNumbers";
        for_each_id(ids, [&](std::int64_t id) { data += " " + std::to_string(id); });
        data = "{\n" + data + "\n}";
      }
      other.config += key + " " + data + "\n";
    }
  }
  return other;
}

const CoordNumReader::Group &CoordNumReader::group(const std::string &config)
{
  if (const auto known = groups_.find(config); known != groups_.end()) return known->second;
  Block block(config);
  Group group{read_ids(block), {}, {}};
  cvm::rvector at;
  const bool is_dummy = block.read("dummyAtom", at);
  block.require_no_other_key();
  group.dummy = {at.x, at.y, at.z};
  if (is_dummy != group.ids.empty()) throw Obstacle("a group needs either atoms or a dummyAtom");
  if (!is_dummy && group.ids.front() < 1) throw Obstacle("an atom's number is not positive");
  if (group.ids.size() > static_cast<std::size_t>(max_sites))
    throw Obstacle("a group lists more than " + std::to_string(max_sites) + " atoms");
  for (const int id : group.ids) add_id(group.ranges, id);
  return groups_[config] = std::move(group);
}

CoordNumText CoordNumReader::read(Kind kind, const std::string &config)
{
  Block block(config);
  // Colvars applies these itself. forceNoPBC has no effect on a coordination number.
  for (const char *key : {"name", "componentCoeff", "componentExp", "scalable", "forceNoPBC"})
    block.all(key);
  const auto read_group = [&](const std::string &key) -> const Group & {
    if (kind == Kind::hydrogen_bond) {
      int id = 0;
      block.read(key == "group1" ? "acceptor" : "donor", id);
      return group("atomNumbers " + std::to_string(id) + "\n");
    }
    const std::vector<std::string> found = block.all(key.c_str());
    if (found.size() != 1) throw Obstacle("it needs one " + key);
    return group(found.front());
  };
  const Group &first = read_group("group1");
  const Group &second = kind == Kind::one_group ? first : read_group("group2");

  CoordNumText text{config};
  CoordNum::Form &form = text.sum.form;
  form.kind = kind;
  form.dummy = second.dummy;
  form.is_centred = kind == Kind::two_centres || second.ids.empty();
  if (kind == Kind::two_groups) block.read("group2CenterOnly", form.is_centred);
  if (first.ids.empty() || (second.ids.empty() && (kind != Kind::two_groups || !form.is_centred)))
    throw Obstacle("only the centre of coordNum's group2 can be a dummyAtom");
  if (kind != Kind::one_group && kind != Kind::two_centres && overlap(first.ids, second.ids))
    throw Obstacle("its groups share an atom");
  text.sum.ids[0] = first.ranges;
  if (kind != Kind::one_group) text.sum.ids[1] = second.ranges;
  if (kind == Kind::inverse_distance)
    read_power(block, form);
  else
    read_function(block, text);
  text.keys = block.require_no_other_key();
  return text;
}

} // namespace gpucoord
