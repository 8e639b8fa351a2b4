#include "lammps/step_scheduler.h"

#include "lammps/bias_force.h"
#include "lammps/run_kind.h"

#include "comm.h"
#include "modify.h"
#include "neighbor.h"
#include "output.h"
#include "timer.h"
#include "update.h"

#include <cstring>
#include <mutex>

namespace gpucoord {
namespace {

using LAMMPS_NS::LAMMPS;

// These can change an atom's groups or molecule between two reneighbourings.
bool has_fix_that_regroups(const LAMMPS *lmp)
{
  const std::vector<LAMMPS_NS::Fix *> &fixes = lmp->modify->get_fix_list();
  return std::any_of(fixes.begin(), fixes.end(), [](const LAMMPS_NS::Fix *fix) {
    return std::strcmp(fix->style, "set") == 0 || LAMMPS_NS::utils::strmatch(fix->style, "^python");
  });
}

} // namespace

std::shared_ptr<StepScheduler> StepScheduler::of(LAMMPS *lmp)
{
  static std::mutex mutex;
  // Never freed, since a LAMMPS may be destroyed after this library's statics.
  static auto *const owners = new std::map<const LAMMPS *, std::weak_ptr<StepScheduler>>;
  const std::lock_guard<std::mutex> lock(mutex);
  std::shared_ptr<StepScheduler> owner = (*owners)[lmp].lock();
  if (!owner) (*owners)[lmp] = owner = std::make_shared<StepScheduler>(lmp);
  return owner;
}

void StepScheduler::add(const std::shared_ptr<ColvarHandle> &handle)
{
  if (handles_.size() >= max_colvars)
    throw Failure("there can be at most " + std::to_string(max_colvars) + " variables");
  handles_.push_back(handle);
}

void StepScheduler::remove(const ColvarHandle *handle)
{
  ++deletions_;
  forget_engines();
  handles_.erase(std::remove_if(handles_.begin(), handles_.end(),
                                [&](const auto &held) { return held.get() == handle; }),
                 handles_.end());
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

void StepScheduler::forget_engines()
{
  awaiting_forces_.clear();
  awaiting_values_.clear();
  printing_.clear();
  forwarded_.reset();
  moving_.clear();
  biased_.reset();
  unbiased_.reset();
  per_atom_.clear();
}

void StepScheduler::refresh_groups(ColvarHandle &handle)
{
  if (handle.find_groups()) forget_engines();
}

void StepScheduler::init()
{
  // A rerun calls this for each frame too, while its clock shows the time at which it started.
  const double stamp = lmp_->timer->get_wall(LAMMPS_NS::Timer::TOTAL);
  if (std::exchange(run_stamp_, stamp) != stamp || !is_rerun(lmp_)) is_set_up_ = false;
  // What an error has left unfinished is void.
  awaiting_forces_.clear();
  awaiting_values_.clear();
  printing_.clear();
  cost_.reset();
  run_is_known_ = started_early_ = false;
}

void StepScheduler::end_run()
{
  run_is_known_ = false;
  settle();
  if (biased_) biased_->confirm();
  cost_.report();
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
  moving_.clear();
  for (const auto &handle : biased_->handles())
    if (!handle->point.names().empty()) moving_.push_back(handle);
  return *biased_;
}

std::vector<Combination> StepScheduler::unbiased_outputs() const
{
  std::vector<Combination> outputs;
  for (const auto &handle : handles_)
    if ((!biased_ || biased_->output_of(*handle) < 0) && handle->groups_exist())
      outputs.push_back({{handle, 1}});
  return outputs;
}

// They have batches of their own, so that they cost nothing on steps without output.
EngineSet &StepScheduler::unbiased(const ColvarHandle &handle)
{
  if (!unbiased_ || unbiased_->output_of(handle) < 0)
    unbiased_ = std::make_unique<EngineSet>(lmp_, unbiased_outputs());
  return *unbiased_;
}

void StepScheduler::evaluate_point(ColvarHandle &handle, bool in_force_call)
{
  or_lammps_error(lmp_, handle.who(), [&] { handle.point.evaluate(in_force_call); });
}

// Groups and variables may change between any two runs, even with 'pre no'.
void StepScheduler::learn_run()
{
  if (std::exchange(run_is_known_, true)) return;
  interrupt();
  groups_are_steady_ = !has_fix_that_regroups(lmp_);
  for (const BiasForce *bias : biases_) {
    for (const Combination &variable : bias->variables()) {
      for (const Addend &addend : variable) {
        refresh_groups(*addend.handle);
        addend.handle->point.forget_formulas();
        if (addend.handle->has_dynamic_group()) groups_are_steady_ = false;
      }
    }
  }
}

void StepScheduler::setup()
{
  if (std::exchange(is_set_up_, true)) return;
  learn_run();
  for (const auto &handle : handles_) evaluate_point(*handle, true);
  per_atom_.clear();
  forwarded_.reset();
  if (biased_ && !biased_->is_well_placed()) biased_.reset();
  biased().set_up();
  for (BiasForce *bias : biases_) bias->warn_of_idle_variables(*biased_);

  const std::vector<Combination> outputs = unbiased_outputs();
  const auto is_served = [&](const Combination &output) {
    return unbiased_->output_of(*output[0].handle) >= 0;
  };
  if (!unbiased_ || unbiased_->handles().size() != outputs.size() ||
      !std::all_of(outputs.begin(), outputs.end(), is_served) || !unbiased_->is_well_placed())
    unbiased_ = std::make_unique<EngineSet>(lmp_, outputs);
  unbiased_->set_up();
}

double StepScheduler::value(const Combination &combination)
{
  settle();
  for (const Addend &addend : combination) {
    refresh_groups(*addend.handle);
    evaluate_point(*addend.handle, false);
  }
  double value = 0;
  for (const bool of_biased : {true, false}) {
    std::vector<const Addend *> addends;
    for (const Addend &addend : combination)
      if ((biased_ && biased_->output_of(*addend.handle) >= 0) == of_biased)
        addends.push_back(&addend);
    if (addends.empty()) continue;
    EngineSet *batches = biased_.get();
    if (of_biased) forwarded_.reset();
    for (const Addend *addend : addends)
      if (!of_biased) batches = &unbiased(*addend->handle);
    std::vector<char> wanted(batches->output_count());
    for (const Addend *addend : addends) wanted[batches->output_of(*addend->handle)] = 1;
    batches->forward(wanted, {}, false);
    const std::vector<double> &values = batches->values();
    for (const Addend *addend : addends)
      value += addend->coefficient * values[batches->output_of(*addend->handle)];
  }
  return value;
}

void StepScheduler::add_per_atom(const Combination &combination, double *table, int columns)
{
  settle();
  for (const Addend &addend : combination) {
    refresh_groups(*addend.handle);
    evaluate_point(*addend.handle, false);
    std::unique_ptr<EngineSet> &batches = per_atom_[addend.handle.get()];
    if (!batches)
      batches = std::make_unique<EngineSet>(lmp_, std::vector<Combination>{{{addend.handle, 1}}},
                                            !addend.handle->is_length());
    batches->add_per_atom(addend.coefficient, table, columns);
  }
}

double StepScheduler::share_of_bytes(const ColvarHandle *handle) const
{
  const auto own = per_atom_.find(handle);
  double bytes = own != per_atom_.end() && own->second ? own->second->host_bytes() : 0;
  for (const EngineSet *batches : {biased_.get(), unbiased_.get()})
    if (handle != nullptr && batches != nullptr && batches->output_of(*handle) >= 0)
      bytes += batches->host_bytes() / static_cast<double>(batches->handles().size());
  return bytes;
}

// Not by timestep: minimisers and Monte Carlo ask for forces many times on one.
void StepScheduler::begin_call(ForceCall call)
{
  settle();
  forwarded_.reset();
  learn_run();
  if (!call.dynamics || call.setup) interrupt();
  biased();
  for (const auto &handle : moving_) evaluate_point(*handle, true);
  steady_ = call.dynamics && !call.setup;
}

// Covers all restraints of this rRESPA level, and what `also` needs.
void StepScheduler::forward(ForceCall call, const BiasForce *also, bool defers_all_reduce)
{
  EngineSet &batches = biased();
  bool is_covered = forwarded_ && (forwarded_->virial || !call.virial);
  if (!forwarded_) {
    wanted_.assign(batches.output_count(), 0);
    for (const BiasForce *bias : biases_)
      if (bias->level == level_ && bias->is_restraint()) wanted_[bias->first_output] = 1;
  }
  for (std::size_t k = 0; also != nullptr && k < also->variables().size(); ++k)
    if (also->needs(k) && std::exchange(wanted_[also->first_output + k], 1) == 0)
      is_covered = false;
  if (is_covered) return;

  take_values();
  const LAMMPS_NS::bigint reneighbourings = lmp_->neighbor->ncalls;
  const bool steady = steady_ && groups_are_steady_ && reneighbourings == last_reneighbourings_;
  interrupt();
  forwarded_.reset();
  batches.forward(wanted_, {true, call.virial, defers_all_reduce}, steady);
  forwarded_ = {true, call.virial};
  if (steady_) last_reneighbourings_ = reneighbourings;
}

void StepScheduler::start_early(BiasForce &first, bool with_virial)
{
  cost_.time({true, with_virial}, [&] { act_early(first, with_virial); });
}

void StepScheduler::act_early(BiasForce &first, bool with_virial)
{
  learn_run();
  const auto reads_atoms = [](const auto &handle) { return handle->point.read_atoms(); };
  biased();
  if (std::any_of(moving_.begin(), moving_.end(), reads_atoms)) return;
  begin_call({true, with_virial});
  started_early_ = true;
  level_ = first.level;
  // Several ranks must meet before they can add forces. That can wait until LAMMPS has sent those
  // of its ghosts, for which it waits for the GPU.
  const bool waits = lmp_->comm->nprocs > 1;
  for (BiasForce *bias = &first; bias != nullptr; bias = bias->next_in_round) {
    const ForceCall call{true, with_virial && bias->wants_virial()};
    if (waits || !bias->is_restraint() || bias->driver().sees_earlier_biases()) {
      if (bias->has_steady_needs()) forward(call, bias, waits);
      biased_->flush();
      return;
    }
    or_lammps_error(lmp_, bias->who(), [&] { act(*bias, call); });
    bias->has_acted = true;
  }
}

void StepScheduler::apply(BiasForce &bias, ForceCall call)
{
  if (call.setup) setup();
  if (biased_) biased_->forget_mark();
  const bool begins = bias.starts_call && !std::exchange(started_early_, false);
  const bool acts = !std::exchange(bias.has_acted, false);
  if (begins || acts)
    cost_.time(call, [&] {
      if (begins) begin_call(call);
      if (acts) act(bias, call);
    });

  if (bias.printer() != nullptr && bias.printer()->is_due(call)) printing_.push_back(&bias);
  // Any sooner, printing would split the round, and change the last bits of its forces.
  if (!printing_.empty() && (bias.next_in_round == nullptr || call.setup))
    cost_.time(call, [&] { print(); });
}

void StepScheduler::print()
{
  settle();
  biased().confirm();
  for (BiasForce *bias : std::exchange(printing_, {})) bias->print();
}

void StepScheduler::act(BiasForce &bias, ForceCall call)
{
  if (bias.driver().sees_earlier_biases()) settle();
  if (!awaiting_forces_.empty() && awaiting_forces_.back()->call().virial != call.virial)
    add_forces();
  level_ = bias.level;
  bias.prepare(call);

  EngineSet &batches = biased();
  bias.awaits_value = bias.is_restraint() && batches.is_in_one_place(bias.first_output);
  if (!bias.awaits_value) {
    if (bias.needs_any()) forward(call, &bias);
    bias.conclude(bias.needs_any() ? &batches.values()[bias.first_output] : nullptr);
  }
  awaiting_forces_.push_back(&bias);
  // In a set-up, LAMMPS also calls the fixes in between that have no part in a step's forces.
  if (bias.next_in_round != nullptr && !call.setup) return;
  add_forces();
  // A failure must be known before any output, and by all ranks at once.
  const bool has_output = lmp_->update->ntimestep == lmp_->output->next;
  if (!steady_ || has_output || lmp_->comm->nprocs > 1) take_values();
  if (has_output) batches.confirm();
}

void StepScheduler::add_forces()
{
  if (awaiting_forces_.empty()) return;
  const std::vector<BiasForce *> round = std::exchange(awaiting_forces_, {});
  Virial virial{};
  if (std::any_of(round.begin(), round.end(),
                  [](const BiasForce *bias) { return bias->needs_any(); })) {
    adjoints_.assign(biased().output_count(), {});
    for (const BiasForce *bias : round) {
      forward(bias->call(), bias);
      for (std::size_t k = 0; k < bias->variables().size(); ++k)
        adjoints_[bias->first_output + k] =
            bias->awaits_value ? bias->driver().adjoint() : OutputAdjoint{bias->slope(k)};
    }
    virial = biased_->backward(adjoints_);
  }
  for (BiasForce *bias : round) {
    if (bias->awaits_value) awaiting_values_.push_back(bias);
    bias->report_virial(bias == round.back() ? virial : Virial{});
  }
}

void StepScheduler::take_values()
{
  if (awaiting_values_.empty()) return;
  const std::vector<BiasForce *> biases = std::exchange(awaiting_values_, {});
  const std::vector<double> &values = biased_->values();
  for (BiasForce *bias : biases) bias->conclude(&values[bias->first_output]);
}

void StepScheduler::settle()
{
  add_forces();
  take_values();
}

} // namespace gpucoord
