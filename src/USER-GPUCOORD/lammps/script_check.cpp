#include "lammps/script_check.h"

#include "core/failure.h"
#include "lammps/bias_force.h"
#include "lammps/script_variables.h"
#include "lammps/style_name.h"

#include "fix_gpucoord.h"

#include "atom.h"
#include "domain.h"
#include "exceptions.h"
#include "input.h"
#include "modify.h"
#include "variable.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace gpucoord {

using namespace LAMMPS_NS;

namespace {

using Words = std::vector<std::string>;

bool is_among(const std::string &word, std::initializer_list<const char *> choices)
{
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

// Each with its continuations.
Words commands_in(const std::string &file)
{
  std::ifstream in(file);
  if (!in || std::filesystem::is_directory(file)) throw Failure("can't read " + file);
  Words commands;
  std::string text;
  for (std::string line; std::getline(in, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    text += utils::has_utf8(line) ? utils::utf8_subst(line) : line;
    bool is_quoted = false;
    for (std::size_t at = 0; (at = text.find(R"(""")", at)) != text.npos; at += 3)
      is_quoted = !is_quoted;
    if (!line.empty() && line.back() == '&')
      text.pop_back();
    else if (is_quoted)
      text += '\n';
    else
      commands.push_back(std::exchange(text, ""));
  }
  commands.push_back(text);
  return commands;
}

std::string without_comment(const std::string &command)
{
  char quote = 0;
  for (std::size_t k = 0; k < command.size(); ++k) {
    const char c = command[k];
    if (quote == 0 && c == '#') return command.substr(0, k);
    if (c == '"' || c == '\'') quote = quote == 0 ? c : quote == c ? '\0' : quote;
  }
  return command;
}

// LAMMPS's split_words() loses its place after a quoted word.
Words words_of(const std::string &command)
{
  constexpr const char *blanks = " \t\n";
  Words words;
  for (std::size_t at = 0; (at = command.find_first_not_of(blanks, at)) != command.npos;) {
    const bool is_quoted = command[at] == '"' || command[at] == '\'';
    const std::string quote(!is_quoted                              ? 0
                            : command.compare(at, 3, R"(""")") == 0 ? 3
                                                                    : 1,
                            command[at]);
    at += quote.size();
    const std::size_t end = std::min(
        is_quoted ? command.find(quote, at) : command.find_first_of(blanks, at), command.size());
    words.push_back(command.substr(at, end - at));
    at = end + quote.size();
  }
  return words;
}

class ScriptCheck {
public:
  explicit ScriptCheck(LAMMPS *lmp) : lmp_(lmp) {}

  void follow(std::string file)
  {
    constexpr int deepest = 16; // As in LAMMPS.
    if (++depth_ > deepest) throw Failure("the includes are nested too deeply at " + file);
    Words commands = commands_in(file);
    for (std::size_t next = 0; next < commands.size() && !has_quit_;) {
      obey(without_comment(commands[next++]));
      if (jump_.empty()) continue;
      const Words jump = std::exchange(jump_, {});
      const std::string target = jump[1] == "SELF" ? file : jump[1];
      Words there = commands_in(target);
      const auto is_label = [&](const std::string &command) {
        return jump.size() == 2 || words_of(without_comment(command)) == Words{"label", jump[2]};
      };
      const std::size_t place = std::find_if(there.begin(), there.end(), is_label) - there.begin();
      // A loop of runs may wait for what only the runs would bring, so it gets one more turn.
      if (has_met_run_ && !jumped_to_.insert({target, place}).second) continue;
      constexpr long most_jumps = 100000;
      if (++jumps_ > most_jumps) throw Failure("a loop in " + file + " doesn't end");
      file = target;
      commands = std::move(there);
      next = place;
    }
    --depth_;
  }

  // Where a run would start.
  void report()
  {
    if (lmp_->domain->box_exist == 0) return;
    // A pair style may have been going to give them.
    for (int type = 1; lmp_->atom->mass != nullptr && type <= lmp_->atom->ntypes; ++type)
      if (lmp_->atom->mass_setflag[type] == 0) run(fmt::format("mass {} 1", type));
    for (const std::string &id : std::exchange(unreported_, {})) {
      const auto *fix = dynamic_cast<FixGpucoord *>(lmp_->modify->get_fix_by_id(id));
      if (fix == nullptr) continue;
      or_lammps_error(lmp_, fix->bias().who(), [&] { fix->bias().driver().own_variables(); });
      ++reported;
    }
  }

  int reported = 0;

private:
  void run(const std::string &command) const { lmp_->input->one(command); }
  [[nodiscard]] std::string filled(const std::string &word) const
  {
    return substitute_variables(lmp_, word);
  }

  void obey(const std::string &command)
  {
    const Words words = words_of(command);
    if (words.empty()) return;
    const std::string &name = words[0];
    const auto word = [&](std::size_t k) { return k < words.size() ? filled(words[k]) : ""; };
    if (is_among(name,
                 {"units",          "dimension",    "boundary",   "atom_style",   "atom_modify",
                  "lattice",        "region",       "create_box", "create_atoms", "molecule",
                  "labelmap",       "read_restart", "read_dump",  "replicate",    "change_box",
                  "displace_atoms", "reset_atoms",  "group",      "set",          "mass",
                  "clear"}) ||
        (name == "shell" && word(1) == "cd") ||
        (name == "compute" && utils::strmatch(word(3), "^gpucoord")) ||
        (name == "uncompute" && lmp_->modify->get_compute_by_id(word(1)) != nullptr))
      return run(command);
    // No force field is loaded, since some write files.
    if (name == "read_data") return run(command + " nocoeff");
    if (name == "delete_atoms") {
      if (word(1) == "overlap") run("pair_style zero " + word(2));
      if (word(1) == "overlap") run("pair_coeff * *");
      return run(command);
    }
    if (name == "fix") return define_fix(command, word(1), without_kk(word(3)));
    if (is_among(name, {"unfix", "fix_modify"})) return change_fix(command, words, word(1));
    if (is_among(name, {"run", "minimize", "rerun", "temper", "temper/npt", "neb", "prd", "tad",
                        "hyper"})) {
      has_met_run_ = true;
      return report();
    }
    if (name == "variable") return unless_it_needs_a_run(command, [&] { run(command); });
    if (name == "if") return branch(command, words);
    if (name == "include") return follow(word(1));
    if (name == "next") {
      run(command);
      skips_jump_ = lmp_->input->variable->find(word(1).c_str()) < 0;
    }
    if (name == "jump" && words.size() > 1 && !std::exchange(skips_jump_, false)) {
      jump_ = {name, word(1)};
      if (words.size() > 2) jump_.push_back(word(2));
    }
    if (name == "quit") has_quit_ = true;
  }

  // Colvars may ask a thermostat for its temperature, and a data file may fill a property.
  void define_fix(const std::string &command, const std::string &id, const std::string &style)
  {
    const bool is_stock = is_among(style, {"plumed", "colvars"});
    if (is_stock || style == "gpucoord") {
      unreported_.push_back(id);
      std::istringstream head(command);
      std::string skipped;
      head >> skipped >> skipped >> skipped >> std::ws; // Up to the style.
      return run(is_stock ? std::string(command).insert(head.tellg(), "gpucoord ") : command);
    }
    for (const char *start : {"nvt", "npt", "langevin", "temp/", "property/atom"})
      if (style.rfind(start, 0) == 0) return unless_it_needs_a_run(command, [&] { run(command); });
  }

  // Of Colvars' script commands, others may write files.
  void change_fix(const std::string &command, const Words &words, const std::string &id)
  {
    const auto configures = [](const std::string &word) {
      return is_among(word, {"config", "configfile", "unwrap"});
    };
    if (lmp_->modify->get_fix_by_id(id) != nullptr &&
        (words[0] == "unfix" || std::any_of(words.begin(), words.end(), configures)))
      run(command);
  }

  void branch(const std::string &command, const Words &words)
  {
    const auto is_keyword = [](const std::string &word) {
      return is_among(word, {"if", "elif", "else"});
    };
    for (auto head = words.begin(); head != words.end();) {
      const auto end = std::find_if(head + 1, words.end(), is_keyword);
      bool holds = *head == "else";
      if (!holds && head + 1 != end)
        unless_it_needs_a_run(command, [&] {
          std::string condition = filled(head[1]);
          holds = lmp_->input->variable->evaluate_boolean(condition.data()) != 0;
        });
      // The condition and the word 'then' are no commands that we know.
      while (holds && ++head != end) obey(*head);
      if (holds) return;
      head = end;
    }
  }

  template <class Work> void unless_it_needs_a_run(const std::string &command, const Work &work)
  try {
    work();
  } catch (const LAMMPSException &) {
    warn(lmp_, "gpucoord/check",
         "this line can't be followed without the rest of the script: " + command);
  }

  LAMMPS *lmp_;
  int depth_ = 0;
  long jumps_ = 0;
  bool has_met_run_ = false;
  bool has_quit_ = false;
  bool skips_jump_ = false; // The next one, since a loop's variable has run out.
  Words jump_;              // The command, if one is due.
  std::set<std::pair<std::string, std::size_t>> jumped_to_; // Since the first run.
  Words unreported_;
};

} // namespace

void check_script(LAMMPS *lmp, const std::string &file)
{
  ScriptCheck check(lmp);
  check.follow(file);
  check.report();
  if (check.reported == 0)
    throw Failure(file + " comes to no fix plumed, fix colvars or fix gpucoord");
  if (lmp->comm->me == 0)
    utils::logmesg(lmp,
                   "gpucoord/check: {} has {} bias(es). Nothing was run, and no file was written\n",
                   file, check.reported);
}

} // namespace gpucoord
