#include "colvars/run/running_averages.h"

#include "colvar.h"

#include <iomanip>
#include <locale>
#include <sstream>
#include <utility>

namespace gpucoord {
namespace {

// Reaches what colvar keeps for its subclasses.
struct Window : colvar {
  // Null if it has none. A correlation function would use the same list.
  static std::list<colvarvalue> *of(colvar *variable)
  {
    if (variable == nullptr || !variable->is_enabled(f_cv_runave) ||
        variable->is_enabled(f_cv_corrfunc))
      return nullptr;
    auto &lists = variable->*&Window::x_history;
    return lists.empty() ? nullptr : &lists.front();
  }

  static std::size_t length(const colvar &variable) { return variable.*&Window::runave_length; }
};

// The step is the only integer in a row.
class LaterSteps final : public std::num_put<char> {
public:
  explicit LaterSteps(cvm::step_number offset) : offset_(offset) {}

private:
  using num_put::do_put;

  iter_type do_put(iter_type out, std::ios_base &format, char fill,
                   cvm::step_number step) const override
  {
    return num_put::do_put(out, format, fill, step + offset_);
  }

  cvm::step_number offset_;
};

} // namespace

// The steps so far, and then for each window its colvar's name and its values, newest first.
std::string RunningAverages::save() const
{
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::setprecision(17) << earlier_steps_ + cvm::step_relative() << '\n' << windows_;
  for (colvar *variable : *cvm::main()->variables()) {
    const std::list<colvarvalue> *window = Window::of(variable);
    if (window == nullptr) continue;
    text << std::quoted(variable->name);
    for (const colvarvalue &value : *window) text << ' ' << value;
    text << '\n';
  }
  return text.str();
}

void RunningAverages::restore(const std::string &text)
{
  earlier_steps_ = std::strtoll(text.c_str(), nullptr, 10);
  windows_ = text.substr(text.find('\n') + 1);
}

void RunningAverages::fill_windows()
{
  if (windows_.empty()) return;
  std::istringstream lines(std::exchange(windows_, ""));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream in(line);
    in.imbue(std::locale::classic());
    std::string name;
    in >> std::quoted(name);
    colvar *variable = cvm::colvar_by_name(name);
    std::list<colvarvalue> *window = Window::of(variable);
    if (window == nullptr) continue;
    for (colvarvalue value = variable->value();
         window->size() < Window::length(*variable) && in >> value;)
      window->push_back(value);
  }
}

void RunningAverages::continue_steps(std::ostream &file) const
{
  file.imbue(std::locale(file.getloc(), new LaterSteps(earlier_steps_))); // The locale owns it.
}

} // namespace gpucoord
