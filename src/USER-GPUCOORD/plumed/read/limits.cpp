#include "plumed/read/limits.h"

#include "core/failure.h"
#include "plumed/read/keywords.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace gpucoord {
namespace {

// Each bin of a HISTOGRAM={...} is a value of its own. Published inputs reach 500.
constexpr double most_bins = 10000;
// With their slopes, so many take 16 GB or more.
constexpr double too_many_grid_points = 1e9;

bool lists_atoms(const std::string &key)
{
  static const std::set<std::string> stems = {
      "ATOM",    "ATOMS",    "ATOMSA",   "ATOMSB", "ATOMSC", "AXIS_ATOMS",
      "CATOMS",  "ENTITY",   "GROUP",    "GROUPA", "GROUPB", "GROUPC",
      "SPECIES", "SPECIESA", "SPECIESB", "ORIGIN", "CENTER", "AROUND"};
  return stems.count(key.substr(0, key.find_last_not_of("0123456789") + 1)) != 0;
}

// A dash in these is no range.
bool is_free_text(const std::string &key)
{
  static const std::set<std::string> keys = {"",    "LABEL",  "FUNC",      "FMT",      "NAME",
                                             "VAR", "PREFIX", "NDX_GROUP", "STRUCTURE"};
  return keys.count(key) != 0 || key.find("FILE") != key.npos || key.find("DIR") != key.npos ||
         starts_with(key, "REFERENCE") || starts_with(key, "ARG");
}

// Lower bounds, since only PLUMED knows what its selections and index files hold.
struct ListSize {
  std::int64_t count = 0;
  std::int64_t highest = 0;
};

class SizeCheck {
public:
  SizeCheck(PlumedOracle &oracle, std::int64_t atom_count, int replica)
      : oracle_(oracle), atom_count_(atom_count), replica_(replica), known_atoms_(atom_count)
  {
  }

  void pass(const PlumedAction &action)
  {
    if (action.name == "GROUP") {
      groups_[action.label] = size_of_group(action);
      return;
    }
    for (const std::string &word : action.words) {
      const std::string key = key_of(word);
      if (is_free_text(key)) continue;
      const ListSize size = size_of(word);
      if (lists_atoms(key)) require_atom(key, size.highest);
      if (key == "NBINS" || key == "GRID_BIN" || key == "GRID_BINS") check_grid(action, word);
      if (starts_with(key, "HISTOGRAM")) check_histogram(word);
    }
    if (is_virtual_atom(action) || may_hide_virtual_atoms(action)) ++known_atoms_;
    // Such an action may make a virtual atom for each real one. PLUMED refuses a near miss itself.
    if (may_hide_virtual_atoms(action)) hidden_atoms_ = atom_count_;
  }

private:
  // PLUMED has its own message for a word that it can't read.
  [[nodiscard]] Words entries_of(const std::string &word) const
  try {
    return PlumedKeywords(Words{word}, oracle_, replica_).list(key_of(word)).value_or(Words{});
  } catch (const Failure &) {
    return {};
  }

  [[nodiscard]] ListSize size_of_entry(const std::string &entry) const
  {
    if (const auto range = read_range(entry)) return {range->count, highest_id(*range)};
    if (const auto group = groups_.find(entry); group != groups_.end()) return group->second;
    return {entry == "@mdatoms" || entry == "@allatoms" ? atom_count_ : 1, 0};
  }

  [[nodiscard]] ListSize size_of(const std::string &word) const
  {
    const std::string key = key_of(word);
    const Words entries = entries_of(word);
    // What the user has written out in full is no slip.
    const auto most = longest_atom_list(atom_count_) + static_cast<std::int64_t>(entries.size());
    ListSize size;
    for (const std::string &entry : entries) {
      const ListSize more = size_of_entry(entry);
      size = {size.count + more.count, std::max(size.highest, more.highest)};
      if (size.count <= most) continue;
      if (lists_atoms(key) || key == "REMOVE") require_atom(key, size.highest);
      throw Failure(key + " stands for more than " +
                    std::to_string(longest_atom_list(atom_count_)) +
                    " entries, which is the limit for a list: check its ranges, and whether groups "
                    "repeat each other");
    }
    return size;
  }

  // It may hold absent atoms, as long as no other action gets them.
  [[nodiscard]] ListSize size_of_group(const PlumedAction &action) const
  {
    ListSize size{1, 0};
    std::int64_t removed = 0;
    for (const std::string &word : action.words) {
      if (key_of(word) == "ATOMS") size = size_of(word);
      if (key_of(word) == "REMOVE") removed = size_of(word).count;
    }
    if (removed > 0) size = {std::max<std::int64_t>(size.count - removed, 1), 0};
    if (action.has({"UNIQUE"})) size.count = std::min(size.count, known_atoms_);
    return size;
  }

  void require_atom(const std::string &key, std::int64_t serial) const
  {
    if (serial > known_atoms_ + hidden_atoms_)
      throw Failure("there is no atom " + std::to_string(serial) + ", which " + key +
                    " asks for: LAMMPS has " + std::to_string(atom_count_) + " atoms");
  }

  void check_grid(const PlumedAction &action, const std::string &word) const
  {
    if (action.has({"GRID_SPARSE"})) return;
    double points = 1;
    for (const std::string &entry : entries_of(word)) {
      const double bins = oracle_.number(entry);
      // PBMETAD has one grid for each variable.
      points = action.name == "PBMETAD" ? std::max(points, bins) : points * bins;
    }
    if (points >= too_many_grid_points)
      throw Failure(key_of(word) + " asks for " + format_number(points) +
                    " bins, and a grid must have fewer than " +
                    format_number(too_many_grid_points));
  }

  void check_histogram(const std::string &word) const
  {
    for (const std::string &entry : entries_of(word))
      if (key_of(entry) == "NBINS" && oracle_.number(value_of(entry)) > most_bins)
        throw Failure(key_of(word) + " has " + entry + ", and the limit is " +
                      format_number(most_bins) + " bins");
  }

  PlumedOracle &oracle_;
  std::int64_t atom_count_;
  int replica_;
  std::int64_t known_atoms_; // With the virtual ones so far.
  std::int64_t hidden_atoms_ = 0;
  std::map<std::string, ListSize> groups_;
};

} // namespace

void refuse_oversized(const std::vector<PlumedAction> &actions, PlumedOracle &oracle,
                      std::int64_t atom_count, int replica)
{
  SizeCheck check(oracle, atom_count, replica);
  for (const PlumedAction &action : actions) {
    try {
      check.pass(action);
    } catch (const Failure &failure) {
      throw Failure(action.title() + " on line " + std::to_string(action.line) + ": " +
                    failure.what());
    }
  }
}

std::int64_t highest_listed_atom(const PlumedAction &action)
{
  std::int64_t highest = 0;
  for (const std::string &word : action.words) {
    if (!lists_atoms(key_of(word))) continue;
    for (const std::string &entry : split_list(value_of(word)))
      if (const auto range = read_range(entry)) highest = std::max(highest, highest_id(*range));
  }
  return highest;
}

std::optional<IdRange> read_range(const std::string &entry)
{
  constexpr std::int64_t largest = std::int64_t{1} << 60; // Sums of a few can't overflow.
  std::int64_t number[3] = {0, 0, 1};
  const char *next = entry.data();
  const char *end = next + entry.size();
  for (int k = 0; k < 3; ++k) {
    const auto read = std::from_chars(next, end, number[k]);
    if (read.ec != std::errc() || number[k] > largest || number[k] < -largest) return {};
    if (k == 0) number[1] = number[0];
    if (read.ptr == end) break;
    if (k == 2 || *read.ptr != "-:"[k]) return {};
    next = read.ptr + 1;
  }
  const auto [first, last, stride] = number;
  if (first < 0 || stride == 0 || (first <= last) != (stride > 0)) return {};
  return IdRange{first, stride, (last - first) / stride + 1};
}

bool is_virtual_atom(const PlumedAction &action)
{
  static const std::set<std::string> names = {"COM", "CENTER", "FIXEDATOM", "GHOST"};
  return names.count(action.name) != 0;
}

bool may_hide_virtual_atoms(const PlumedAction &action)
{
  static const std::set<std::string> without = {"COORDINATION", "DISTANCE",       "GROUP",
                                                "INCLUDE",      "MOLINFO",        "RESTART",
                                                "UNITS",        "WHOLEMOLECULES", "WRAPAROUND"};
  return !is_virtual_atom(action) && without.count(action.name) == 0;
}

} // namespace gpucoord
