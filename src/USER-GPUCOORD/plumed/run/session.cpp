#include "plumed/run/session.h"

#include "bias/digest.h"
#include "core/failure.h"
#include "plumed/run/file_quirks.h"
#include "plumed/run/process_copy.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gpucoord {

PlumedSession::PlumedSession(const PlumedSettings &settings, Rewriting rewriting, MdSystem system,
                             Start start, Warn warn)
    : warn_(std::move(warn)), snapshots_(rewriting.input, system.suffix, start.resumed.files),
      talks_in_calculation_(std::move(start.talks_in_calculation)),
      history_(rewriting.input, system.suffix), helpers_(start.helpers),
      last_slopes_(std::move(start.resumed.last_slopes))
{
  const PlumedInput &input = rewriting.input;
  for (const SiteFile &file : rewriting.files)
    history_.row_files.push_back(with_suffix(file.name, system.suffix));
  history_.prints = history_.prints || !rewriting.files.empty();
  for (const PlumedAction &action : input.actions)
    if (action.has({"NL_STRIDE="}) && action.value("NL_STRIDE") != "1") has_neighbor_list_ = true;
  const std::uint64_t digest = digest_of(input.meaning);
  if (last_slopes_.input_digest != digest) last_slopes_ = {digest, {}, {}};

  std::optional<std::string> text;
  if (history_.has_gates || !input.as_written || !system.suffix.empty()) text = history_.text;
  const std::string log = settings.log + system.suffix;
  const PlumedInstance &instance = *start.instance;
  const auto end = [helpers = helpers_](PlumedBias *bias) {
    if (helpers != nullptr) return helpers->lead({Order::end}, [&] { delete bias; });
    delete bias;
  };
  const auto begin = [&] {
    bias_ = {
        new PlumedBias(std::move(start.instance), settings, rewriting, text, std::move(system)),
        end};
  };
  const bool restarts = settings.restart.value_or(false);
  const auto begin_on_all_ranks = [&] {
    if (helpers_ == nullptr) return begin();
    helpers_->start(instance, text.value_or(""), restarts, begin);
  };
  Words reopened;
  for (const PlumedAction &action : input.actions)
    if (restarts && ignores_suffix_and_restart(action)) reopened.push_back(action.value("FILE"));
  keeping_rows(reopened, [&] { files_.watch(begin_on_all_ranks, log, history_.row_files); });
  PlumedFiles::put_back(std::move(start.rows));
  bias_->watch_for_stops(input);
}

void PlumedSession::order(Order kind, std::int64_t argument, const PlumedBias::Given *given)
{
  const auto obey = [&] { bias_->obey({kind, argument}, given); };
  if (helpers_ != nullptr) return helpers_->lead({kind, argument}, obey);
  obey();
}

// After an error of its own, PLUMED is in no state to run its final jobs.
template <class Work> void PlumedSession::intact_unless_failed(const Work &work)
{
  const bool was_intact = std::exchange(intact_, false);
  work();
  intact_ = was_intact;
}

void PlumedSession::commit(bool checkpoint)
{
  if (std::exchange(update_waits_, false))
    intact_unless_failed([&] { update(step_, checkpoint || checkpoint_due_); });
}

void PlumedSession::update(std::optional<std::int64_t> step, bool checkpoint)
{
  snapshots_.update(step, checkpoint, [this](bool flag) { order(Order::update, flag ? 1 : 0); });
}

const PlumedBias::Wants &PlumedSession::prepare(std::int64_t step)
{
  commit(false);
  step_ = step;
  order(Order::prepare, step);
  return bias_->wants();
}

PlumedBias::Outcome PlumedSession::calculate(const PlumedBias::Given &given, Occasion occasion,
                                             bool checkpoint_due)
{
  PlumedBias::Outcome outcome;
  intact_unless_failed([&] {
    if (occasion == Occasion::step) {
      order(Order::calculate, 0, &given);
    } else if (occasion == Occasion::resumed) {
      // Hills skip an instance's first update, so this one can't be left out.
      files_.without_rows(history_.row_files, [&] {
        order(Order::calculate, 0, &given);
        update({}, checkpoint_due);
      });
      resume_slopes(given.values);
      last_step_ = step_;
      update_strided(false);
    } else {
      outcome = calculate_again(given, occasion);
      return;
    }
    outcome = bias_->outcome();
  });
  if (occasion == Occasion::step) {
    last_step_ = step_;
    update_waits_ = true;
    checkpoint_due_ = checkpoint_due;
    checkpointed_ = false;
    last_slopes_.values = given.values;
    last_slopes_.slopes = bias_->outcome().slopes;
  }
  outcome.stop = outcome.stop && (occasion == Occasion::step || occasion == Occasion::moved);
  return outcome;
}

// Unless the input, the computes or the atoms have changed.
void PlumedSession::resume_slopes(const std::vector<double> &values)
{
  if (last_slopes_.values.size() != values.size()) return;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const bool matters = last_slopes_.slopes[k] != 0 || bias_->outcome().slopes[k] != 0;
    if (matters && std::abs(values[k] - last_slopes_.values[k]) > 1e-10 * std::abs(values[k]))
      return;
  }
  bias_->replace_slopes(last_slopes_.slopes);
}

// For a force call that is no step of the history.
PlumedBias::Outcome PlumedSession::calculate_again(const PlumedBias::Given &given,
                                                   Occasion occasion)
{
  const bool is_trial = occasion == Occasion::trial || occasion == Occasion::minimiser;
  const bool with_rows =
      (occasion == Occasion::moved || occasion == Occasion::minimiser) && can_write_rows();
  if (is_trial || !bias_->has_calculated(given)) {
    const std::string &changed =
        is_trial ? history_.changed_by_trials : history_.changed_by_repeats;
    if (!changed.empty()) {
      const std::string obstacle = obstacle_to_copy(occasion);
      if (obstacle.empty()) return calculate_in_copy(given, with_rows);
      // A session that has taken no step will be replaced.
      if (last_step_ && is_trial)
        throw Failure("a minimiser or a Monte Carlo trial would count in " + changed + ", since " +
                      obstacle + ". A minimisation before the first run is safe");
      if (last_step_)
        warn_("a second set-up of one step counts in " + changed + ", since " + obstacle);
    }
    order(Order::calculate, 0, &given);
  }
  if (with_rows) write_rows();
  return bias_->outcome();
}

std::string PlumedSession::obstacle_to_copy(Occasion occasion) const
{
  const std::vector<std::string> &files = history_.row_files;
  if (!talks_in_calculation_.empty())
    return talks_in_calculation_ +
           " may talk to the other partitions: if they are independent, add 'replicas no'";
  if (occasion == Occasion::minimiser && has_neighbor_list_)
    return "PLUMED has a neighbour list to keep up: set NL_STRIDE=1";
  if ((occasion == Occasion::minimiser || occasion == Occasion::moved) &&
      std::any_of(files.begin(), files.end(), is_compressed))
    return "PLUMED prints to a compressed file: take '.gz' off its name";
  return "";
}

// PLUMED can neither save its actions nor switch one off, so only a copy of all of it can calculate
// and leave no trace.
PlumedBias::Outcome PlumedSession::calculate_in_copy(const PlumedBias::Given &given, bool with_rows)
{
  PlumedBias::Outcome outcome = bias_->outcome();
  outcome.make_room(bias_->wants());
  const auto calculate = [&] {
    bias_->use_one_thread();
    without_output([&] { order(Order::calculate, 0, &given); });
    if (with_rows) write_rows();
    std::vector<double> numbers;
    bias_->outcome().pack(numbers);
    return numbers;
  };
  files_.without_second_header(history_.row_files,
                               [&] { outcome.unpack(in_process_copy(calculate)); });
  outcome.stop = false;
  return outcome;
}

bool PlumedSession::can_write_rows()
{
  const PlumedHistory::Exposed *action = history_.exposed_at(step_);
  if (action != nullptr && history_.prints)
    warn_("PLUMED writes no row for a minimiser or for moved atoms on a step that " + action->name +
          " would count. It does if that action has no STRIDE, and it and the biases after it have "
          "labels");
  return action == nullptr && history_.prints;
}

void PlumedSession::write_rows()
{
  // This shuts the user's own UPDATE_IF too, so only where it is needed.
  if (history_.has_gates) order(Order::activate, step_);
  order(Order::update);
}

// An update for the actions that had no turn on the last step. It adds nothing to their history.
void PlumedSession::update_strided(bool checkpoint)
{
  std::int64_t stride = 1;
  for (const PlumedHistory::Exposed &action : history_.exposed)
    stride = std::lcm(stride, action.stride);
  const std::int64_t last = last_step_.value_or(0);
  if (last % stride == 0) return;
  const std::int64_t quiet_step = history_.exposed_at(last) == nullptr ? last : last + 1;
  if (history_.exposed_at(quiet_step) != nullptr) return;
  files_.without_rows(history_.row_files, [&] {
    order(Order::activate, stride);
    order(Order::set_step, quiet_step);
    update({}, checkpoint);
  });
}

void PlumedSession::checkpoint()
{
  commit(true);
  if (!std::exchange(checkpointed_, true)) intact_unless_failed([&] { update_strided(true); });
  PlumedFiles::flush();
}

std::vector<FileMark> PlumedSession::marks() const
{
  std::vector<FileMark> marks;
  for (const std::string &path : files_.open_paths()) marks.push_back(snapshots_.mark(path));
  return marks;
}

void PlumedSession::finish()
{
  if (last_step_ && intact_) {
    const std::int64_t last = *last_step_;
    checkpoint();
    order(Order::set_step, last);
    order(Order::run_final_jobs);
  }
}

PlumedFiles::Rows PlumedSession::discard(bool restarted)
{
  bias_.reset();
  return restarted ? PlumedFiles::Rows{} : files_.undo_start(history_.row_files);
}

} // namespace gpucoord
