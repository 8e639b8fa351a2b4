#include "lammps/source.h"

#include "core/borrowed_gpu.h"
#include "core/device_choice.h"
#include "cuda/engine.h"
#include "host/engine.h"
#include "lammps/errors.h"
#include "lammps/gpu_number.h"
#include "lammps/point_virial.h"
#include "lammps/sampling_checks.h"

#include "atom.h"
#include "comm.h"
#include "group.h"
#include "input.h"
#include "timer.h"
#include "utils.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpucoord {

Source::Source(LAMMPS_NS::LAMMPS *lmp, std::string who, Settings settings)
    : lmp_(lmp), who_(std::move(who)), settings_(std::move(settings)), ranks_(lmp->world),
      access_(lmp, false)
{
  collectively([&] {
    find_groups();
    const Device device = std::visit([](const auto &s) { return s.device; }, settings_);
    if (device == Device::gpu && !gpu_problem().empty())
      throw Failure("'device gpu' needs a usable GPU, but " + gpu_problem());
    const auto *coordination = std::get_if<CoordinationSettings>(&settings_);
    if (coordination != nullptr && !coordination->pair_file.empty()) {
      if (lmp_->atom->tag_enable == 0) throw Failure("'pairs' needs atom IDs");
      pairs_ = std::make_shared<PairList>(read_pair_file(coordination->pair_file));
    }
    ranks_.agree();
  });
}

template <class Work> void Source::collectively(const Work &work)
{
  or_lammps_error(lmp_, who_, [&] { ranks_.guard(work); });
}

GroupPair &Source::groups()
{
  return std::visit([](auto &s) -> GroupPair & { return s.groups; }, settings_);
}

bool Source::is_tied_to_box() const
{
  if (const auto *distance = std::get_if<DistanceSettings>(&settings_))
    return distance->component >= 0;
  return std::get<CoordinationSettings>(settings_).groups.side[1].role == Role::point;
}

double Source::memory_usage() const
{
  return variable_ && !on_gpu_ ? static_cast<double>(variable_->report().bytes) : 0;
}

// Again for each evaluation, since a group may have been deleted or made anew, even between runs.
void Source::find_groups()
{
  has_dynamic_group_ = false;
  for (GroupSettings &side : groups().side) {
    if (!side.has_members()) continue;
    const int index = lmp_->group->find(side.name);
    if (index < 0) throw Failure("group '" + side.name + "' does not exist");
    if (side.bit != lmp_->group->bitmask[index]) variable_.reset();
    side.bit = lmp_->group->bitmask[index];
    if (lmp_->group->dynamic[index] != 0) has_dynamic_group_ = true;
  }
  if (groups().exclude_molecules && lmp_->atom->molecule_flag == 0)
    throw Failure("'exclude molecule' needs an atom style with molecule IDs");
}

void Source::init(bool prefer_device)
{
  prefer_device_ = prefer_device;
  // A rerun calls this for each frame too, while its clock shows the time at which it started.
  const double stamp = lmp_->timer->get_wall(LAMMPS_NS::Timer::TOTAL);
  const char *command = lmp_->input->command;
  if (std::exchange(run_stamp_, stamp) != stamp || command == nullptr ||
      std::strcmp(command, "rerun") != 0) {
    device_chosen_ = false;
    logged_path_ = nullptr;
  }
  expire();
  or_lammps_error(lmp_, who_, [&] { find_groups(); });
}

void Source::retire()
{
  retired_ = true;
  variable_.reset();
}

// Not in init(), where dynamic groups have no members yet.
void Source::make_variable()
{
  const bool kokkos_gpu = AtomAccess::atoms_are_on_gpu(lmp_);
  const bool atoms_on_gpu = prefer_device_ && kokkos_gpu;
  const MpiCommunicator::Place node = ranks_.place_in_node();
  const auto *coordination = std::get_if<CoordinationSettings>(&settings_);
  const Device device = std::visit([](const auto &s) { return s.device; }, settings_);

  bool wanted = device == Device::gpu || (device == Device::automatic && atoms_on_gpu);
  if (device == Device::automatic && !atoms_on_gpu && coordination != nullptr && !pairs_) {
    const Frame frame = AtomAccess(lmp_, false).frame({});
    wanted = copying_to_gpu_pays(*coordination, frame, ranks_, node.size, lmp_->comm->nthreads);
  }
  const int gpu = kokkos_gpu ? -1 : gpu_number(lmp_, node.rank);
  const std::string problem = wanted ? gpu_problem(gpu) : "";
  if (device == Device::gpu && !problem.empty())
    throw Failure("'device gpu' needs a usable GPU, but " + problem);
  const bool on_gpu = ranks_.sum(wanted && problem.empty() ? 1 : 0) == ranks_.size();

  access_ = AtomAccess(lmp_, on_gpu && atoms_on_gpu);
  access_.init();
  if (variable_ && on_gpu == on_gpu_) return;
  on_gpu_ = on_gpu;
  const std::unique_ptr<Engine> engine = on_gpu ? make_cuda_engine(gpu) : make_host_engine();
  if (coordination == nullptr)
    variable_ = engine->distance(std::get<DistanceSettings>(settings_), ranks_);
  else if (pairs_)
    variable_ = engine->listed_pairs(*coordination, pairs_, ranks_);
  else
    variable_ = engine->coordination(*coordination, ranks_);
}

void Source::expire(const Leash &leash)
{
  done_.reset();
  leash_ = has_dynamic_group_ ? Leash{} : leash;
}

const Result &Source::evaluate(Request request)
{
  if (done_ && done_->covers(request)) return result_;
  done_.reset();
  collectively([&] {
    if (retired_) throw Failure("it was deleted while a fix still uses it");
    find_groups();
    if (!std::exchange(device_chosen_, false) || !variable_) make_variable();
    const BorrowedGpu borrowed(on_gpu_);
    Frame frame = access_.frame(variable_->needs());
    frame.leash = std::exchange(leash_, {});
    result_ = variable_->evaluate(frame, request);
    device_chosen_ = true;
  });
  done_ = request;
  if (logged_path_ != nullptr && std::strcmp(logged_path_, variable_->report().path) != 0)
    log_plan();
  return result_;
}

void Source::setup()
{
  // A rerun sets up again for each frame.
  if (logged_path_ != nullptr) return;
  expire();
  evaluate({});
  expire();
  log_plan();
  for (const GroupSettings &side : groups().side)
    if (side.role == Role::centre) warn_if_split(lmp_, who_, side, ranks_);

  const auto *coordination = std::get_if<CoordinationSettings>(&settings_);
  const double pairs = variable_->report().pairs;
  if (coordination == nullptr || pairs_ || coordination->function.cutoff != no_cutoff ||
      pairs <= 1e7)
    return;
  Switch cut = coordination->function;
  cut.cutoff = cut.cutoff_for(0.001);
  warn(lmp_, who_,
       "with no cutoff, all " + format_number(pairs) +
           " pairs are visited on each step. 'tolerance 0.001' would imply a cutoff of " +
           format_number(cut.reach()));
}

void Source::log_plan()
{
  const Report report = variable_->report();
  logged_path_ = report.path;
  const double list_bytes = ranks_.sum(static_cast<double>(report.list_bytes));
  if (ranks_.rank() != 0) return;
  const auto *coordination = std::get_if<CoordinationSettings>(&settings_);
  const double reach = coordination != nullptr ? coordination->function.reach() : no_cutoff;
  std::string line = who_ + ": device " + (on_gpu_ ? "gpu" : "cpu") + ", path " + report.path;
  if (*report.remark != '\0') line += std::string(" (") + report.remark + ")";
  line += std::string(", precision ") + (report.mixed ? "mixed" : "double");
  line += ", cutoff " + (reach == no_cutoff ? "none" : format_number(reach));
  line += ", pairs " + std::to_string(std::llround(report.pairs)) + ", list memory " +
          format_bytes(list_bytes) + "\n";
  LAMMPS_NS::utils::logmesg(lmp_, line);
}

bool Source::has_no_pair_in_reach()
{
  const auto *coordination = std::get_if<CoordinationSettings>(&settings_);
  if (coordination == nullptr) return false;
  // What a function without a cutoff leaves of a pair that is several times too far apart.
  constexpr double next_to_nothing = 1e-3;
  const bool by_value = groups().side[0].role != Role::atoms;
  expire();
  double most = evaluate({false, false, !by_value}).value;
  if (!by_value) {
    std::vector<double> counts(lmp_->atom->nlocal + 1);
    add_counts({{counts.data()}, lmp_->atom->nlocal, 1});
    collectively([&] { most = ranks_.max(*std::max_element(counts.begin(), counts.end())); });
  }
  expire();
  return most < next_to_nothing;
}

std::array<double, virial_size> Source::virial_of_point()
{
  const GroupSettings &second = groups().side[1];
  if (second.role != Role::point) return {};
  const Box box = access_.box();
  const std::optional<Vec3d> centre = dilation_centre(lmp_, box);
  if (!centre) return {};
  scratch_.assign(std::size_t{3} * (lmp_->atom->nlocal + 1), 0);
  const AtomArray gradient{{scratch_.data()}, lmp_->atom->nlocal};
  add_gradient(1, gradient);
  Vec3d total{};
  for (int i = 0; i < gradient.count; ++i) total += gradient[i];
  collectively([&] { ranks_.sum(&total.x, 3); });
  return virial_of_staying(second.point, total, box, *centre);
}

void Source::add_forces(double slope)
{
  access_.change_forces([&](const AtomArray &forces) { add_gradient(-slope, forces); });
}

void Source::add_gradient(double scale, const AtomArray &target)
{
  const BorrowedGpu borrowed(on_gpu_);
  collectively([&] { variable_->add_gradient(scale, target); });
}

void Source::add_counts(const AtomArray &target)
{
  const BorrowedGpu borrowed(on_gpu_);
  collectively([&] { variable_->add_counts(target); });
}

} // namespace gpucoord
