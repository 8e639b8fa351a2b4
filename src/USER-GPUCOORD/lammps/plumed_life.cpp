#include "lammps/plumed_life.h"

#include "bias/temporary_folder.h"
#include "lammps/fingerprint.h"
#include "lammps/md_system.h"
#include "plumed/run/checks.h"
#include "plumed/run/file_quirks.h"
#include "plumed/run/resume.h"
#include "plumed/translate/costs.h"

#include "update.h"

#include <iostream>

namespace gpucoord {

PlumedLife::PlumedLife(LAMMPS_NS::LAMMPS *lmp, const PlumedSettings &settings,
                       const PlumedInput &input, MpiCommunicator &ranks, Warn warn, Warn note)
    : lmp_(lmp), settings_(settings), input_(input), ranks_(ranks), warn_(std::move(warn)),
      note_(std::move(note)), finisher_([this] { finish(); })
{
  if (ranks_.rank() == 0) replicas_ = std::make_unique<ReplicaLink>(lmp_, settings_, input_, note_);
  ranks_.agree();
}

void PlumedLife::restore(const RestartRecord &record)
{
  has_record_ = record.bias_code == RestartRecord::plumed_code && ranks_.rank() == 0 &&
                settings_.restart.value_or(input_.restart.value_or(true));
  if (has_record_) record_ = record;
}

void PlumedLife::on_first_rank(const std::function<void()> &work, const PlumedBias::Given *given)
{
  if (team_) return team_->work_together(work, given);
  if (ranks_.rank() == 0) work();
}

RestartRecord PlumedLife::save()
{
  RestartRecord record = record_;
  on_first_rank([&] {
    if (!session_) return;
    session_->checkpoint();
    record.files = session_->marks();
    record.last_slopes = session_->last_slopes();
    record.suffix = partition_suffix(lmp_);
  });
  ranks_.agree();
  return record;
}

bool PlumedLife::needs_start(ForceCall call) const
{
  return !started_ || (call.dynamics && is_provisional_);
}

// An input's own RESTART has PLUMED read its files as they are.
void PlumedLife::choose_history(const PlumedInput &input)
{
  const std::string suffix = partition_suffix(lmp_);
  const bool is_left_to_us = !settings_.restart && !input.restart && !input.restarts_an_action;
  std::string obstacle =
      is_left_to_us && has_record_ ? obstacle_to_resuming(record_, input, suffix) : "";
  const bool is_ready = is_left_to_us ? has_record_ && obstacle.empty()
                                      : settings_.restart.value_or(input.restart.value_or(true));
  if (!replicas_->all_agree(is_ready) && obstacle.empty())
    obstacle = "another partition can't resume";
  // Another partition's files are not ours to cut.
  const bool is_own = has_record_ && record_.suffix.value_or(suffix) == suffix;
  resumes_ = is_own && (is_left_to_us ? obstacle.empty() : settings_.restart.has_value());

  if (resumes_) {
    note_("PLUMED resumes from the restart file");
    // The other files have shown that these belong to the record too, if only as copies.
    for (FileMark &file : record_.files)
      if (is_left_to_us && file.length == 0) file.inode = mark_file(file.path).inode;
    if (!return_to_record(record_, input, warn_)) record_.last_slopes = {};
  } else if (is_left_to_us || !is_own || !files_are_as_marked(record_)) {
    if (is_left_to_us && has_record_)
      warn_("LAMMPS is restarting, but PLUMED will start afresh, since " + obstacle +
            ". Add 'restart yes' to keep its history, or 'restart no' if this is meant");
    record_ = {};
  }
}

void PlumedLife::open_session(Rewriting rewriting, MdSystem system)
{
  rewriting.input = for_partition(std::move(rewriting.input), system.suffix);
  require_output_folders(rewriting.input, settings_.log, system.suffix);
  if (!session_) choose_history(rewriting.input);
  PlumedSettings settings = settings_;
  if (resumes_) settings.restart = true;

  PlumedSession::Start start{
      replicas_->take_instance(), record_, replicas_->talks_in_calculation(), {}, team_.get()};
  if (!system.suffix.empty()) {
    write_in_all_replicas(rewriting.input, *start.instance);
    add_ignored_suffix(rewriting.input, system.suffix);
  }
  if (session_)
    start.rows = std::exchange(session_, nullptr)
                     ->discard(settings.restart.value_or(input_.restart.value_or(false)));
  // This also keeps the other walkers from reading files that the first one is still cutting back.
  const RestartRecord shared = RestartRecord::read(replicas_->from_first(record_.write()).data());
  std::optional<TemporaryFolder> folder;
  if (resumes_)
    read_saved_snapshots(rewriting.input, system.suffix, record_, shared, folder.emplace().path(),
                         note_);
  session_ = std::make_unique<PlumedSession>(settings, std::move(rewriting), std::move(system),
                                             std::move(start), warn_);
  AtFinalize::precede_statics();
}

void PlumedLife::form_team(const Rewriting &rewriting, const MdSystem &system)
{
  if (ranks_.size() == 1 || !has_work_for_ranks(rewriting.input.actions)) return;
  ranks_.agree();
  const bool is_on_one_machine = ranks_.place_in_node().size == ranks_.size();
  std::string obstacle;
  if (ranks_.rank() == 0) {
    obstacle = PlumedTeam::obstacle(rewriting.input, settings_.log);
    if (replicas_->is_joined()) obstacle = "the replicas are joined";
    const auto has_copy = [](const FileMark &file) { return !file.contents.empty(); };
    if (!is_on_one_machine && std::any_of(record_.files.begin(), record_.files.end(), has_copy))
      obstacle = "it may resume from a copy of a grid or a state, which only the first machine has";
    note_(obstacle.empty() ? "all ranks share the work that stays with PLUMED"
                           : "PLUMED runs on one rank, since " + obstacle);
  }
  if (ranks_.max(obstacle.empty() ? 0 : 1) == 0)
    team_ = std::make_unique<PlumedTeam>(lmp_, settings_, rewriting, system);
}

void PlumedLife::start(const Rewriting &rewriting, MdSystem system, ForceCall call)
{
  if (!std::exchange(has_sought_team_, true)) form_team(rewriting, system);
  started_ = false;
  bool only_minimises = false;
  on_first_rank([&] {
    // Replicas that depend on each other must start equally often.
    only_minimises = replicas_->all_agree(!call.dynamics);
    open_session(rewriting, std::move(system));
    if (!only_minimises) record_.files = {};
  });
  is_provisional_ = ranks_.max(only_minimises ? 1 : 0) != 0;
  started_ = true;
}

Occasion PlumedLife::occasion_of(ForceCall call)
{
  if (!call.dynamics) return lmp_->update->whichflag == 2 ? Occasion::minimiser : Occasion::trial;
  const bool first = !std::exchange(stepped_, true);
  const std::int64_t step = lmp_->update->ntimestep;
  const bool same_step = std::exchange(record_.last_step, step) == step;
  const double before = fingerprint_;
  if (call.setup) fingerprint_ = fingerprint_atoms(lmp_, ranks_);
  if (!same_step) return Occasion::step;
  if (first) return Occasion::resumed;
  if (!call.setup) return Occasion::trial;
  return fingerprint_ == before ? Occasion::repeat : Occasion::moved;
}

void PlumedLife::end_run()
{
  on_first_rank([&] {
    if (session_) session_->checkpoint();
  });
  // PLUMED makes some of its static objects only when it first needs them.
  if (stepped_ && !std::exchange(has_ended_run_, true)) AtFinalize::precede_statics();
  ranks_.agree();
  if (lmp_->update->whichflag == 1) fingerprint_ = fingerprint_atoms(lmp_, ranks_);
}

void PlumedLife::finish() noexcept
try {
  on_first_rank([&] {
    if (session_) std::exchange(session_, nullptr)->finish();
  });
} catch (const std::exception &error) {
  // LAMMPS may have closed its log.
  std::cerr << "WARNING: The final jobs of " << settings_.file << " failed: " << error.what()
            << '\n';
}

} // namespace gpucoord
