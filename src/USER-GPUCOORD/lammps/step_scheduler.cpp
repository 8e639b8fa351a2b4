#include "lammps/step_scheduler.h"

#include "lammps/bias_force.h"
#include "lammps/other_fixes.h"
#include "lammps/run_command.h"

#include "neighbor.h"
#include "output.h"

#include <mutex>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

// These can change an atom's groups or molecule between two reneighbourings.
bool regroups(const Fix &fix)
{
  return fix.style == std::string("set") || is_one_of(fix, {"python"});
}

} // namespace

std::shared_ptr<StepScheduler> StepScheduler::of(LAMMPS *lmp)
{
  wrap_rerun_command(lmp);
  static std::mutex mutex;
  // Never freed, since a LAMMPS may be destroyed after this library's statics.
  static auto *const schedulers = new std::map<const LAMMPS *, std::weak_ptr<StepScheduler>>;
  const std::lock_guard<std::mutex> lock(mutex);
  std::shared_ptr<StepScheduler> scheduler = (*schedulers)[lmp].lock();
  if (!scheduler) (*schedulers)[lmp] = scheduler = std::make_shared<StepScheduler>(lmp);
  return scheduler;
}

void StepScheduler::add(const std::shared_ptr<ColvarHandle> &handle)
{
  require_room_for_colvars(handles_.size() + 1);
  handles_.push_back(handle);
}

void StepScheduler::remove(const ColvarHandle *handle)
{
  ++deletions_;
  forget_engines();
  // Two computes can stand for one label.
  const auto found = std::find_if(handles_.begin(), handles_.end(),
                                  [&](const auto &held) { return held.get() == handle; });
  if (found != handles_.end()) handles_.erase(found);
}

void StepScheduler::add(BiasForce &bias)
{
  forget_engines();
  biases_.push_back(&bias);
}

void StepScheduler::remove(const BiasForce &bias)
{
  forget_engines();
  biases_.erase(std::remove(biases_.begin(), biases_.end(), &bias), biases_.end());
}

void StepScheduler::drop_turns() { awaiting_forces_ = awaiting_values_ = awaiting_print_ = {}; }

void StepScheduler::forget_engines()
{
  drop_turns();
  forward_ = Forward::none;
  moving_points_.clear();
  biased_.reset();
  unbiased_.reset();
  per_atom_.clear();
}

void StepScheduler::refresh_groups(ColvarHandle &handle)
{
  if (handle.find_groups()) forget_engines();
}

EngineSet &StepScheduler::biased()
{
  if (biased_) return *biased_;
  std::vector<Combination> outputs;
  for (BiasForce *bias : biases_) {
    bias->first_output = static_cast<int>(outputs.size());
    outputs.insert(outputs.end(), bias->variables().begin(), bias->variables().end());
  }
  biased_ = std::make_unique<EngineSet>(lmp_, std::move(outputs));
  moving_points_.clear();
  for (const auto &handle : biased_->handles())
    if (!handle->point.names().empty()) moving_points_.push_back(handle);
  return *biased_;
}

bool StepScheduler::is_biased(const ColvarHandle &handle) const
{
  return biased_ && biased_->has(handle);
}

std::vector<Combination> StepScheduler::unbiased_outputs() const
{
  std::vector<Combination> outputs;
  for (const auto &handle : handles_)
    if (!is_biased(*handle) && handle->groups_exist()) outputs.push_back({{handle, 1}});
  return outputs;
}

void StepScheduler::init()
{
  // A rerun calls this for each frame too, while its clock shows the time at which it started.
  if (!is_rerun(lmp_) || set_up_at_ != lmp_->timer->get_wall(Timer::TOTAL)) set_up_at_.reset();
  drop_turns(); // An error may have left some unfinished.
  cost_.reset();
  groups_ = Groups::unknown;
  phase_ = Phase::ready;
  early_turns_ = 0;
}

// Groups and variables may change between any two runs, even with 'pre no'.
void StepScheduler::learn_groups()
{
  if (groups_ != Groups::unknown) return;
  steady_build_.reset();
  groups_ = find_fix(lmp_, regroups) != nullptr ? Groups::changing : Groups::fixed;
  for (const BiasForce *bias : biases_)
    for (const Combination &variable : bias->variables())
      for (const Addend &addend : variable) {
        refresh_groups(*addend.handle);
        addend.handle->point.forget_formulas();
        if (addend.handle->has_dynamic_group()) groups_ = Groups::changing;
      }
}

void StepScheduler::setup()
{
  phase_ = Phase::ready;
  if (set_up_at_) return;
  set_up_at_ = lmp_->timer->get_wall(Timer::TOTAL);
  learn_groups();
  for (const auto &handle : handles_) handle->evaluate_point(true);
  per_atom_.clear();
  forward_ = Forward::none;
  if (biased_ && !biased_->is_well_placed()) biased_.reset();
  biased().set_up();
  for (BiasForce *bias : biases_) bias->warn_of_idle_variables(*biased_);

  const std::vector<Combination> outputs = unbiased_outputs();
  if (!unbiased_ || unbiased_->outputs() != outputs || !unbiased_->is_well_placed())
    unbiased_ = std::make_unique<EngineSet>(lmp_, outputs);
  unbiased_->set_up();
}

void StepScheduler::post_integrate()
{
  if (biased_) biased_->mark_positions();
}

void StepScheduler::pre_neighbor()
{
  phase_ = Phase::trials;
  steady_build_.reset();
  finish_turns();
}

void StepScheduler::post_neighbor()
{
  phase_ = Phase::ready;
  // The GPU is idle now. A later upload would wait for the force field.
  if (biased_) biased_->upload_atoms();
}

void StepScheduler::pre_force(BiasForce &first, bool with_virial)
{
  if (phase_ == Phase::trials) return;
  phase_ = Phase::ready;
  require_init(lmp_);
  cost_.time({true, with_virial}, [&] { start_beside_force_field(first, with_virial); });
}

// False if the variables can't be known before the bias's own turn.
bool StepScheduler::begin_early(bool with_virial)
{
  if (phase_ == Phase::begun) return true;
  learn_groups();
  biased();
  for (const auto &handle : moving_points_)
    if (handle->point.read_atoms()) return false;
  begin_call({true, with_virial});
  phase_ = Phase::begun;
  return true;
}

void StepScheduler::start_beside_force_field(BiasForce &first, bool with_virial)
{
  if (!begin_early(with_virial)) return;
  for (BiasForce *bias = &first; bias != nullptr; bias = bias->turn.next_in_round)
    or_lammps_error(lmp_, bias->who(), [&] { bias->driver().send_for_atoms(); });
  if (!biased_->has_own_streams()) return;
  biased_->upload_atoms();
  biased_->mark_positions();
  // Launches are free while the GPU is busy with the pair style. But for a virial or an energy,
  // LAMMPS waits for that, and only work that has started by now can run beside it.
  const bool waits = with_virial || lmp_->update->eflag_global == lmp_->update->ntimestep;
  // So many rows take an H200 longer than their launches do, so the bias would have to wait for its
  // values.
  constexpr double many_rows = 20000;
  const bool is_long = !first.driver().is_restraint() && biased_->rows_of_pairs() >= many_rows;
  if ((waits || is_long) && first.has_steady_needs())
    forward({true, with_virial && first.wants_virial()}, first, Start::before_force_field);
}

// A GPU is still busy with the force field here, so our launches cost the step no time.
void StepScheduler::pre_reverse(BiasForce &first, bool with_virial)
{
  if (phase_ == Phase::trials) return;
  require_init(lmp_);
  cost_.time({true, with_virial}, [&] { act_early(first, with_virial); });
}

void StepScheduler::act_early(BiasForce &first, bool with_virial)
{
  if (!begin_early(with_virial)) return;
  phase_ = Phase::started_early;
  early_turns_ = 0;
  for (BiasForce *bias = &first; bias != nullptr; bias = bias->turn.next_in_round) {
    const ForceCall call{true, with_virial && bias->wants_virial()};
    const bool is_restraint = bias->driver().is_restraint();
    // The host then waits for our stream and works on the bias, while the pair style goes on.
    const bool hides_host = kokkos_device(lmp_).is_cuda && biased_->has_own_streams();
    const bool must_wait = lmp_->comm->nprocs > 1 || bias->driver().sees_earlier_biases() ||
                           !(is_restraint || hides_host);
    if ((must_wait || !is_restraint) && bias->has_steady_needs())
      forward(call, *bias, Start::behind_force_field);
    if (must_wait) return biased_->flush();
    or_lammps_error(lmp_, bias->who(), [&] { act(*bias, call); });
    ++early_turns_;
  }
  biased_->flush(); // A bias that needed nothing may have left a stream of ours at work.
}

void StepScheduler::take_turn(BiasForce &bias, ForceCall call)
{
  require_init(lmp_);
  if (call.setup) setup();
  if (phase_ == Phase::trials) call.dynamics = false;
  if (biased_) biased_->forget_mark();

  const bool has_begun = phase_ == Phase::begun || phase_ == Phase::started_early;
  const bool begins = bias.turn.is_first && !has_begun;
  if (phase_ == Phase::begun) biased_->flush();
  if (has_begun) phase_ = Phase::ready;
  if (early_turns_ > 0)
    --early_turns_;
  else
    cost_.time(call, [&] {
      if (begins) begin_call(call);
      act(bias, call);
    });

  if (bias.printer() != nullptr && bias.printer()->is_due(call)) awaiting_print_.push_back(&bias);
  // Any sooner, printing would split the round, and change the last bits of its forces.
  if (awaiting_print_.empty() || !bias.ends_round(call)) return;
  cost_.time(call, [&] {
    finish_turns();
    biased().confirm();
    for (BiasForce *due : std::exchange(awaiting_print_, {})) due->print();
  });
}

// The timestep can't tell calls apart: minimisers and Monte Carlo ask for forces many times in one.
void StepScheduler::begin_call(ForceCall call)
{
  finish_turns();
  forward_ = Forward::none;
  learn_groups();
  if (!call.is_step()) steady_build_.reset();
  biased();
  for (const auto &handle : moving_points_) handle->evaluate_point(true);
  call_ = call;
}

// Starts on what the bias needs, and on all restraints of its rRESPA level, unless that is done.
void StepScheduler::forward(ForceCall call, const BiasForce &bias, Start start)
{
  EngineSet &engines = biased();
  const Forward needed = call.virial ? Forward::gradients_and_virial : Forward::gradients;
  bool is_done = forward_ >= needed;
  if (forward_ == Forward::none) {
    wanted_.assign(engines.outputs().size(), 0);
    for (const BiasForce *other : biases_)
      if (other->turn.level == bias.turn.level && other->driver().is_restraint())
        wanted_[other->first_output] = 1;
  }
  for (std::size_t k = 0; k < bias.variables().size(); ++k)
    if (bias.needs(k) && std::exchange(wanted_[bias.first_output + k], 1) == 0) is_done = false;
  const bool is_early = start != Start::in_turn;
  const bool is_alone = lmp_->comm->nprocs == 1;
  // The way back runs beside the end of the force field, or else beside the bias. A bias that must
  // wait for its turn would leave it nothing to run beside.
  const bool anticipates =
      is_alone && is_early &&
      (start == Start::behind_force_field || bias.driver().sees_earlier_biases());
  if (is_done && anticipates) engines.anticipate();
  if (is_done) return;

  deliver_values();
  const bigint build = lmp_->neighbor->ncalls;
  const bool steady = call_.is_step() && groups_ == Groups::fixed && steady_build_ == build;
  steady_build_.reset(); // These two stay so if the pass fails.
  forward_ = Forward::none;
  // Several ranks need an all-reduce before they can add forces. That is put off until LAMMPS has
  // sent its ghosts' forces, for which it waits for the GPU anyway.
  engines.forward(wanted_,
                  {true, call.virial, is_early && !is_alone, is_early && is_alone, anticipates},
                  steady);
  forward_ = needed;
  if (call_.is_step()) steady_build_ = build;
}

void StepScheduler::act(BiasForce &bias, ForceCall call)
{
  if (bias.driver().sees_earlier_biases()) finish_turns();
  if (!awaiting_forces_.empty() && awaiting_forces_.back()->call().virial != call.virial)
    add_forces();
  bias.prepare(call);

  // One engine can form a restraint's slope by itself, so the host need not wait for the value.
  EngineSet &engines = biased();
  if (!bias.driver().is_restraint() || !engines.is_in_one_engine(bias.first_output)) {
    if (bias.needs_any()) forward(call, bias);
    bias.take_values(bias.needs_any() ? &engines.values()[bias.first_output] : nullptr);
  }
  awaiting_forces_.push_back(&bias);
  if (!bias.ends_round(call)) return;
  add_forces();
  // A failure must be known before any output, and by all ranks at once.
  const bool has_output = lmp_->update->ntimestep == lmp_->output->next;
  if (!call_.is_step() || has_output || lmp_->comm->nprocs > 1) deliver_values();
  if (has_output) engines.confirm();
}

void StepScheduler::add_forces()
{
  const std::vector<BiasForce *> round = std::exchange(awaiting_forces_, {});
  Virial virial{};
  if (std::any_of(round.begin(), round.end(), std::mem_fn(&BiasForce::needs_any))) {
    adjoints_.assign(biased().outputs().size(), {});
    for (const BiasForce *bias : round) {
      forward(bias->call(), *bias);
      for (std::size_t k = 0; k < bias->variables().size(); ++k)
        adjoints_[bias->first_output + k] = bias->adjoint(k);
    }
    virial = biased_->backward(adjoints_);
  }
  for (BiasForce *bias : round) {
    if (bias->awaits_values()) awaiting_values_.push_back(bias);
    bias->report_virial(bias == round.back() ? virial : Virial{});
  }
}

void StepScheduler::deliver_values()
{
  const std::vector<BiasForce *> biases = std::exchange(awaiting_values_, {});
  if (biases.empty()) return;
  const std::vector<double> &values = biased_->values();
  for (BiasForce *bias : biases) bias->take_values(&values[bias->first_output]);
}

void StepScheduler::finish_turns()
{
  add_forces();
  deliver_values();
}

void StepScheduler::post_run()
{
  finish_turns();
  groups_ = Groups::unknown;
  if (biased_) biased_->confirm();
  report_lists();
  cost_.report();
}

void StepScheduler::report_lists()
{
  ListCounts lists;
  for (EngineSet *engines : {biased_.get(), unbiased_.get()})
    if (engines != nullptr) engines->take_list_counts(lists);
  if (lmp_->comm->me == 0 && lists.from_bins + lists.of_own_bins > 0)
    utils::logmesg(lmp_, "Lists of gpucoord: {} from LAMMPS's bins, {} from its own\n",
                   lists.from_bins, lists.of_own_bins);
}

void StepScheduler::prepare_output(const Combination &combination)
{
  finish_turns();
  for (const Addend &addend : combination) {
    refresh_groups(*addend.handle);
    addend.handle->evaluate_point(false);
  }
}

double StepScheduler::value(const Combination &combination)
{
  prepare_output(combination);
  Combination biased, unbiased;
  for (const Addend &addend : combination)
    (is_biased(*addend.handle) ? biased : unbiased).push_back(addend);
  double value = 0;
  if (!biased.empty()) {
    forward_ = Forward::none;
    biased_->add_value(biased, value);
  }
  for (const Addend &addend : unbiased)
    if (!unbiased_ || !unbiased_->has(*addend.handle))
      unbiased_ = std::make_unique<EngineSet>(lmp_, unbiased_outputs());
  if (!unbiased.empty()) unbiased_->add_value(unbiased, value);
  return value;
}

void StepScheduler::add_per_atom(const Combination &combination, double *table, int columns)
{
  prepare_output(combination);
  for (const auto &[handle, coefficient] : combination) {
    std::unique_ptr<EngineSet> &engines = per_atom_[handle.get()];
    if (!engines)
      engines = std::make_unique<EngineSet>(lmp_, std::vector<Combination>{{{handle, 1}}},
                                            !handle->is_length());
    engines->add_per_atom(coefficient, table, columns);
  }
}

double StepScheduler::share_of_bytes(const ColvarHandle *handle) const
{
  const auto own = per_atom_.find(handle);
  double bytes = own != per_atom_.end() && own->second ? own->second->host_bytes() : 0;
  for (const EngineSet *engines : {biased_.get(), unbiased_.get()})
    if (handle != nullptr && engines != nullptr && engines->has(*handle))
      bytes += engines->host_bytes() / static_cast<double>(engines->handles().size());
  return bytes;
}

} // namespace gpucoord
