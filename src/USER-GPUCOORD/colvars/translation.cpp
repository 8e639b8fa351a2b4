#include "colvars/translation.h"

#include "core/failure.h"
#include "core/tiles.h"
#include "input/keywords.h"

#include "colvarmodule.h"
#include "colvarparse.h"
#include "colvarproxy.h"
#include "colvartypes.h"
#include "utils.h"

#include <algorithm>
#include <iomanip>
#include <iterator>
#include <set>
#include <sstream>

namespace gpucoord {
namespace {

// Why a component stays with Colvars, which also has the last word on what is an error.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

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

std::string in_full(std::initializer_list<double> numbers)
{
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const double number : numbers) text << ' ' << std::setprecision(17) << number;
  return text.str();
}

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

std::string id_list(const std::vector<int> &ids)
{
  std::vector<IdRange> ranges;
  for (const int id : ids) add_id(ranges, id);
  std::string text;
  for (const auto &[first, stride, count] : ranges)
    text += (text.empty() ? " " : ",") + std::to_string(first) + "-" +
            std::to_string(first + (count - 1) * stride) + ":" + std::to_string(stride);
  return text;
}

bool overlap(const std::vector<int> &a, const std::vector<int> &b)
{
  const std::vector<int> &few = a.size() < b.size() ? a : b;
  const std::vector<int> &many = a.size() < b.size() ? b : a;
  return std::any_of(few.begin(), few.end(),
                     [&](int id) { return std::binary_search(many.begin(), many.end(), id); });
}

std::string read_function(CoordinationKind kind, Block &block, Translation &result)
{
  double r0 = cvm::main()->proxy->angstrom_to_internal(4.0);
  cvm::rvector r0xyz;
  int n = 6;
  int m = 12;
  double tolerance = 0;
  int frequency = 100;
  const bool has_cutoff = block.read("cutoff", r0);
  const bool has_cutoff3 = kind != CoordinationKind::one_group && block.read("cutoff3", r0xyz);
  block.read("expNumer", n);
  block.read("expDenom", m);
  if (kind != CoordinationKind::two_centres) block.read("tolerance", tolerance);
  const bool has_tolerance = tolerance != 0;
  if (has_tolerance) block.read("pairListFrequency", frequency);
  if (has_cutoff && has_cutoff3) throw Obstacle("it has both cutoff and cutoff3");
  if (frequency < 1) throw Obstacle("its pairListFrequency is not positive");
  if (n % 2 != 0 || m % 2 != 0 || m <= n)
    throw Obstacle("expNumer and expDenom are not even numbers of which the first is smaller");
  result.has_tolerance = has_tolerance;
  result.keeps_pairs = has_tolerance && frequency > 1;
  result.range = has_cutoff3 ? std::min({std::abs(r0xyz.x), std::abs(r0xyz.y), std::abs(r0xyz.z)})
                             : std::abs(r0);
  return (has_cutoff3
              ? " r0xyz" + in_full({std::abs(r0xyz.x), std::abs(r0xyz.y), std::abs(r0xyz.z)})
              : " r0" + in_full({std::abs(r0)})) +
         " nn " + std::to_string(n) + " mm " + std::to_string(m) +
         (has_tolerance ? " tolerance" + in_full({tolerance}) : "");
}

} // namespace

std::string with_atoms(const std::string &config, const Translation &found,
                       const std::vector<std::vector<std::int64_t>> &ids)
{
  Block block(config);
  std::string text;
  for (const std::string &key : std::set<std::string>(found.keys.begin(), found.keys.end())) {
    for (std::string data : block.all(key.c_str())) {
      if (key == "group1" || key == "group2") {
        const std::vector<std::int64_t> &own = ids.at(key == "group1" ? 0 : 1);
        if (!own.empty()) data = "atomNumbers";
        for (const std::int64_t id : own) data += " " + std::to_string(id);
        data = "{\n" + data + "\n}";
      }
      text += key + " " + data + "\n";
    }
  }
  return text;
}

const Translator::Group &Translator::group(const std::string &config)
{
  if (const auto known = groups_.find(config); known != groups_.end()) return known->second;
  Block block(config);
  Group group{read_ids(block), {}, ""};
  cvm::rvector at;
  const bool is_dummy = block.read("dummyAtom", at);
  block.require_no_other_key();
  if (is_dummy != group.ids.empty()) throw Obstacle("a group needs either atoms or a dummyAtom");
  if (!is_dummy && group.ids.front() < 1) throw Obstacle("an atom's number is not positive");
  group.dummy = {at.x, at.y, at.z};
  group.text = is_dummy ? in_full({at.x, at.y, at.z}) : id_list(group.ids);
  return groups_[config] = std::move(group);
}

std::string Translator::sites(CoordinationKind kind, const Group &first, const Group &second,
                              bool centred)
{
  const bool both = kind == CoordinationKind::two_centres;
  if (first.ids.empty() || (second.ids.empty() && (both || !centred)))
    throw Obstacle("only the centre of coordNum's group2 can be a dummyAtom");
  std::string text = "ids1" + first.text;
  if (kind == CoordinationKind::one_group) return text;
  if (second.ids.empty()) return text + " point" + second.text;
  if (!both && overlap(first.ids, second.ids)) throw Obstacle("its groups share an atom");
  return text + " ids2" + second.text + (both ? " center both" : centred ? " center group2" : "");
}

Translation Translator::translate(CoordinationKind kind, const std::string &config)
{
  Translation result;
  try {
    Block block(config);
    // Colvars applies these itself. forceNoPBC has no effect on a coordination number.
    for (const char *key : {"name", "componentCoeff", "componentExp", "scalable", "forceNoPBC"})
      block.all(key);
    const auto read_group = [&](const std::string &key) -> const Group & {
      const std::vector<std::string> found = block.all(key.c_str());
      if (found.size() != 1) throw Obstacle("it needs one " + key);
      return group(found.front());
    };
    const Group &first = read_group("group1");
    const Group &second = kind == CoordinationKind::one_group ? first : read_group("group2");
    bool centred = kind == CoordinationKind::two_centres || second.ids.empty();
    if (kind == CoordinationKind::two_groups) block.read("group2CenterOnly", centred);
    result.keywords = sites(kind, first, second, centred) + read_function(kind, block, result);
    result.groups = {&first};
    if (kind != CoordinationKind::one_group) result.groups.push_back(&second);
    result.is_centred = centred;
    result.has_centre_of_atoms = (centred && second.ids.size() > 1) ||
                                 (kind == CoordinationKind::two_centres && first.ids.size() > 1);
    if (!unwraps_ && result.has_centre_of_atoms)
      throw Obstacle("with 'unwrap no', its centres are those of wrapped positions");
    result.keys = block.require_no_other_key();

    const auto count = static_cast<double>(first.ids.size());
    if (kind == CoordinationKind::one_group) result.upper_boundary = (count - 1) * (count - 1);
    if (kind == CoordinationKind::two_groups)
      result.upper_boundary = count * (centred ? 1 : static_cast<double>(second.ids.size()));
    try {
      result.colvar =
          parse_coordination("all", Arguments(LAMMPS_NS::utils::split_words(result.keywords)));
    } catch (const Failure &failure) {
      throw Obstacle(std::string("for compute gpucoord, ") + failure.what());
    }
  } catch (const Obstacle &obstacle) {
    result.obstacle = obstacle.what();
  }
  return result;
}

} // namespace gpucoord
