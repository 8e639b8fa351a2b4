#include "plumed/run/probe.h"

#include "core/failure.h"
#include "plumed/read/keywords.h"
#include "plumed/run/chain_probe.h"
#include "plumed/translate/biases.h"
#include "plumed/translate/rewriting.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <sstream>

namespace gpucoord {
namespace {

template <class Items> void pack(const Items &items, std::string &bytes)
{
  const std::size_t count = items.size();
  bytes.append(reinterpret_cast<const char *>(&count), sizeof count);
  bytes.append(reinterpret_cast<const char *>(items.data()), count * sizeof items[0]);
}

template <class Items> void unpack(std::istream &bytes, Items &items)
{
  std::size_t count = 0;
  bytes.read(reinterpret_cast<char *>(&count), sizeof count);
  items.resize(count);
  bytes.read(reinterpret_cast<char *>(items.data()),
             static_cast<std::streamsize>(count * sizeof items[0]));
}

// A log in memory.
struct MemoryStream {
  MemoryStream() : stream(open_memstream(&text, &size))
  {
    if (stream == nullptr) throw std::bad_alloc();
  }
  MemoryStream(const MemoryStream &) = delete;
  MemoryStream &operator=(const MemoryStream &) = delete;
  ~MemoryStream()
  {
    std::fclose(stream);
    std::free(text);
  }

  char *text = nullptr;
  std::size_t size = 0;
  std::FILE *stream;
};

// From 2.10 on, PLUMED's log lists the actions of each library that it loads, one to a line.
std::string log_of_loading(const PlumedInput &input)
{
  MemoryStream log;
  const PlumedInstance loader;
  start_probe(loader, 1, log.stream);
  for (const PlumedAction &action : input.actions)
    if (loads_plugin(action)) loader.command("readInputLine", action.line_without({}).c_str());
  std::fflush(log.stream);
  return {log.text, log.size};
}

bool has_natural_units(const PlumedInput &input, const MdUnits &units)
{
  return units.natural_units ||
         std::any_of(input.actions.begin(), input.actions.end(), [](const PlumedAction &action) {
           return action.name == "UNITS" && action.has({"NATURAL"});
         });
}

bool is_familiar(const PlumedAction &action)
{
  return is_bias(action) || only_reads_values(action) || action.arguments().empty();
}

} // namespace

// PLUMED tells a group's atoms, in order and with repeats, only to its log.
class PlumedProbe::GroupReader {
public:
  explicit GroupReader(int atom_count) { start_probe(plumed_, atom_count, log_.stream); }

  std::vector<double> read(const Words &definitions, const std::string &keywords)
  {
    // What is numbered or named after a missing definition would be misread.
    if (!broken_by_.empty()) throw Failure(broken_by_);
    try {
      for (const std::string &line : definitions) plumed_.command("readInputLine", line.c_str());
    } catch (const Failure &failure) {
      broken_by_ = failure.what();
      throw;
    }
    std::fflush(log_.stream);
    const std::size_t earlier = log_.size;
    plumed_.command("readInputLine", ("GROUP" + keywords).c_str());
    std::fflush(log_.stream);
    const std::string text(log_.text + earlier, log_.size - earlier);
    const std::string heading = "list of atoms:";
    const std::size_t start = text.rfind(heading);
    if (start == text.npos) throw Failure("this PLUMED doesn't log a group's atoms");
    std::istringstream words(text.substr(start + heading.size()));
    std::vector<double> serials;
    for (std::string word; words >> word;) {
      if (word == "PLUMED:") continue;
      if (word.find_first_not_of("0123456789") != word.npos) break;
      serials.push_back(std::stod(word));
    }
    return serials;
  }

private:
  MemoryStream log_; // PLUMED writes to it until its end.
  PlumedInstance plumed_;
  std::string broken_by_;
};

PlumedProbe::PlumedProbe(const PlumedInput &input, const MdUnits &units, std::int64_t atom_count,
                         std::vector<double> charges)
    : input_(input), units_(units), atom_count_(atom_count), charges_(std::move(charges))
{
}

PlumedProbe::~PlumedProbe() = default;

std::string PlumedProbe::answers() const
{
  std::string bytes;
  for (const auto &[question, answer] : answers_) {
    pack(question, bytes);
    pack(answer.numbers, bytes);
    pack(answer.refusal, bytes);
  }
  return bytes;
}

void PlumedProbe::learn(const std::string &answers)
{
  std::istringstream bytes(answers);
  for (std::string question; bytes.peek() != EOF;) {
    unpack(bytes, question);
    unpack(bytes, answers_[question].numbers);
    unpack(bytes, answers_[question].refusal);
  }
}

const std::vector<double> &PlumedProbe::answer(const std::string &question,
                                               const std::function<std::vector<double>()> &ask)
{
  const auto [entry, is_new] = answers_.try_emplace(question);
  try {
    if (is_new) entry->second.numbers = ask();
  } catch (const Failure &failure) {
    entry->second.refusal = failure.what();
  }
  if (!entry->second.refusal.empty()) throw Failure(entry->second.refusal);
  return entry->second.numbers;
}

const PlumedInstance &PlumedProbe::calculator()
{
  if (!calculator_) calculator_ = std::make_unique<PlumedInstance>();
  return *calculator_;
}

std::set<std::string> PlumedProbe::plugin_actions()
{
  const std::vector<PlumedAction> &actions = input_.actions;
  if (std::none_of(actions.begin(), actions.end(), loads_plugin)) return {};
  const std::vector<double> &indices = answer("plugins", [&] {
    const std::string log = is_2_10_or_later() ? log_of_loading(input_) : "";
    std::vector<double> found;
    for (std::size_t k = 0; k < actions.size(); ++k) {
      // In 2.9, a plugin can't replace an action, but one that is still loaded passes for PLUMED's.
      const bool is_listed = is_2_10_or_later()
                                 ? log.find("PLUMED: " + actions[k].name + "\n") != log.npos
                                 : !is_familiar(actions[k]);
      if (is_listed || !has_action(actions[k].name)) found.push_back(static_cast<double>(k));
    }
    return found;
  });
  std::set<std::string> names;
  for (const double index : indices) names.insert(actions[static_cast<std::size_t>(index)].name);
  return names;
}

void PlumedProbe::forget_groups() { group_reader_.reset(); }

// The number of the API doesn't tell 2.10 from 2.9.
bool PlumedProbe::is_2_10_or_later() { return has_action("PUT"); }

bool PlumedProbe::has_action(const std::string &name)
{
  return answer("action " + name, [&] {
           return std::vector<double>(1, calculator().query<int>("checkAction " + name));
         })[0] != 0;
}

double PlumedProbe::length_unit()
{
  return answer("length",
                [&] { return std::vector{1 / measure_units(input_, units_).length_to_plumed}; })[0];
}

// Angstroms, unless the units are natural.
double PlumedProbe::pdb_length_unit()
{
  return has_natural_units(input_, units_) ? length_unit() : 0.1 / units_.length_in_nm;
}

std::array<double, 2> PlumedProbe::physical_units()
{
  if (has_natural_units(input_, units_)) throw Failure("it needs units that are not natural");
  const double in_md_units =
      answer("energy", [&] { return std::vector{measure_units(input_, units_).force_to_md}; })[0];
  return {in_md_units * units_.energy_in_kj_per_mol, units_.length_in_nm};
}

std::vector<double> PlumedProbe::charges()
{
  return answer("charges", [&] {
    std::vector<double> in_e = charges_;
    for (double &charge : in_e) charge *= units_.charge_in_e;
    return in_e;
  });
}

double PlumedProbe::number(const std::string &expression)
{
  double value = 0;
  const char *end = expression.data() + expression.size();
  const std::from_chars_result plain = std::from_chars(expression.data(), end, value);
  if (plain.ec == std::errc() && plain.ptr == end) return value;
  return answer("number " + expression, [&] {
    value = std::numeric_limits<double>::quiet_NaN(); // It stays if PLUMED can't read the text.
    if (expression.find_first_of(" \t{") == expression.npos)
      calculator().command("convert " + expression, &value);
    return std::vector{value};
  })[0];
}

std::vector<double> PlumedProbe::group(const Words &definitions, const std::string &keywords)
{
  return answer("group " + std::to_string(groups_read_++), [&] {
    if (!group_reader_)
      group_reader_ = std::make_unique<GroupReader>(static_cast<int>(atom_count_));
    return group_reader_->read(definitions, keywords);
  });
}

bool PlumedProbe::whole_keeps_list_order()
{
  return answer("whole", [] { return std::vector{chains_in_list_order() ? 1.0 : 0.0}; })[0] != 0;
}

std::vector<double> PlumedProbe::switch_values(const std::string &keywords,
                                               const std::vector<double> &distances)
{
  std::string question = "switch " + keywords;
  for (const double distance : distances) question += " " + exact_text(distance);
  return answer(question, [&] {
    const PlumedInstance probe;
    start_probe(probe, 2);
    probe.command("readInputLine", ("s: COORDINATION GROUPA=1 GROUPB=2 NOPBC " + keywords).c_str());
    probe.command("readInputLine", "BIASVALUE ARG=s");
    std::vector<double> values = distances;
    for (double &value : values) value = probe_bias(probe, value);
    return values;
  });
}

} // namespace gpucoord
