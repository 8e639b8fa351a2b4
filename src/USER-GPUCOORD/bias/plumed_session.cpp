#include "bias/plumed_session.h"

#include "bias/digest.h"

#include <numeric>
#include <utility>

namespace gpucoord {

PlumedSession::PlumedSession(const PlumedSettings &settings, const Rewriting &rewriting,
                             MdSystem system, LastSlopes resumed, Warn warn)
    : warn_(std::move(warn)), history_(rewriting.input, system.suffix),
      last_slopes_(std::move(resumed))
{
  const PlumedInput &input = rewriting.input;
  const std::uint64_t digest = digest_of(input.meaning);
  if (last_slopes_.input_digest != digest) last_slopes_ = {digest, {}, {}};

  std::optional<std::string> text;
  if (history_.has_gates || !input.as_written || !system.suffix.empty()) text = history_.text;
  const std::string log = settings.log + system.suffix;
  files_.watch(
      [&] { bias_ = std::make_unique<PlumedBias>(settings, rewriting, text, std::move(system)); },
      log);
  bias_->watch_for_stops(input);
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
    intact_unless_failed([&] { bias_->update(checkpoint || checkpoint_due_); });
}

const PlumedBias::Wants &PlumedSession::prepare(std::int64_t step)
{
  commit(false);
  step_ = step;
  return bias_->prepare(step);
}

PlumedBias::Outcome PlumedSession::calculate(const PlumedBias::Given &given, Occasion occasion,
                                             bool checkpoint_due)
{
  intact_unless_failed([&] {
    if (occasion == Occasion::resumed) {
      // Hills skip an instance's first update, so this one can't be left out.
      files_.without_rows(history_.row_files, [&] {
        bias_->calculate(given);
        bias_->update(checkpoint_due);
      });
      resume_slopes(given.values);
      last_step_ = step_;
      update_strided(false);
      return;
    }
    const bool again = occasion == Occasion::repeat || occasion == Occasion::moved;
    if (!again || !bias_->has_calculated(given)) {
      bias_->calculate(given);
      if (occasion != Occasion::step && last_step_ && !history_.changed_by_any_call.empty())
        warn_("PLUMED can't keep a minimiser, a Monte Carlo trial or a second set-up of one step "
              "from counting in " +
              history_.changed_by_any_call);
    }
    if (occasion == Occasion::moved) write_rows();
  });
  if (occasion == Occasion::step) {
    last_step_ = step_;
    update_waits_ = true;
    checkpoint_due_ = checkpoint_due;
    checkpointed_ = false;
    last_slopes_.values = given.values;
    last_slopes_.slopes = bias_->outcome().slopes;
  }
  PlumedBias::Outcome outcome = bias_->outcome();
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

void PlumedSession::write_rows()
{
  if (const PlumedHistory::Exposed *action = history_.exposed_at(step_)) {
    if (!history_.row_files.empty())
      warn_("PLUMED writes no second row for a step whose atoms have been moved, since " +
            action->name +
            " would count that step again. It does if that action has no "
            "STRIDE, and it and the biases after it have labels");
    return;
  }
  // This shuts the user's own UPDATE_IF too, so only where it is needed.
  if (history_.has_gates) bias_->activate(step_);
  bias_->update(false);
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
    bias_->activate(stride);
    bias_->set_step(quiet_step);
    bias_->update(checkpoint);
  });
}

void PlumedSession::checkpoint()
{
  commit(true);
  if (!std::exchange(checkpointed_, true)) intact_unless_failed([&] { update_strided(true); });
  PlumedFiles::flush();
}

void PlumedSession::finish()
{
  if (last_step_ && intact_) {
    const std::int64_t last = *last_step_;
    checkpoint();
    bias_->set_step(last);
    bias_->run_final_jobs();
  }
}

void PlumedSession::discard(bool restarted)
{
  bias_.reset();
  if (!restarted) files_.undo_start();
}

} // namespace gpucoord
