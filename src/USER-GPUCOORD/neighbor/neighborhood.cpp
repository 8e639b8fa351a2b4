#include "neighbor/neighborhood.h"

#include "neighbor/set_stages.h"

namespace gpucoord {
namespace {

// Costs in sweeps over the same sites, and in launches, as an H100 has them: a search takes about
// 1,500 us for 10^6 sites, a pruning 260 and a sweep 240, and a sort ends in several waits.
constexpr double search_sweeps = 6;
constexpr double search_launches = 30;
constexpr double pruning_sweeps = 1.1;

// A list that is used up this far is renewed early if LAMMPS has just filled its bins, since that
// step waits for the kernels anyway, and its cells need no slack.
constexpr double nearly_used_up = 0.85;

} // namespace

Neighborhood::Neighborhood(Backend &backend, Mailbox &mailbox, Communicator &ranks,
                           SiteTables &tables)
    : backend_(backend), mailbox_(mailbox), ranks_(ranks), tables_(tables),
      membership_(backend, mailbox, ranks, tables),
      virtuals_(backend, mailbox, ranks, membership_, tables),
      sets_(backend, mailbox, ranks, membership_, virtuals_, tables)
{
  tables_.bodies.rank = ranks.rank();
}

std::vector<int> Neighborhood::add_side(const SiteList &side)
{
  std::vector<int> numbers;
  for (const SitePart &part : side) {
    numbers.push_back(membership_.add(part));
    if (static_cast<int>(points_.size()) == membership_.size()) continue;
    points_.push_back(part.point);
    for (int axis = 0; axis < 3; ++axis) {
      if (part.parameter[axis].empty()) continue;
      moving_.push_back({numbers.back(), axis, parameters_.size()});
      parameters_.push_back(part.parameter[axis]);
    }
  }
  virtuals_.note_side(numbers);
  return numbers;
}

void Neighborhood::set_parameters(const std::vector<double> &values)
{
  for (const Coordinate &coordinate : moving_) {
    Vec3d &point = points_[coordinate.part];
    (coordinate.axis == 0   ? point.x
     : coordinate.axis == 1 ? point.y
                            : point.z) = values.at(coordinate.parameter);
  }
}

bool Neighborhood::find_members(const Frame &frame, Status *two_statuses)
{
  backend_.flush();
  ++counts_.regroupings;
  statuses_ = two_statuses;
  status_unread_ = false;
  atom_count_ = frame.atoms.count();
  tables_.bodies.atoms = frame.atoms;
  const bool has_other_atoms = membership_.resolve();
  return virtuals_.begin() || has_other_atoms;
}

void Neighborhood::fill_sets()
{
  membership_.catch_up();
  sets_.fill();
  virtuals_.finish();
  if (std::exchange(has_new_plan_, false)) choose_skins();
}

void Neighborhood::begin_plan()
{
  ++counts_.plans;
  has_new_plan_ = true;
  sets_.begin_plan();
  for (TileList &list : lists_) {
    list.cutoff = 0;
    list.has_rows = false;
  }
  image_cutoff_ = tile_cutoff_ = points_share_ = 0;
  for (int k = 0; k < membership_.size(); ++k)
    if (membership_.part(k).whole == Whole::by_chain) want_nearest_images(no_cutoff);
}

int Neighborhood::use_tiles(int rows, int columns, double cutoff, bool mixed)
{
  for (const int set : {rows, columns}) sets_.want_tiles(set, cutoff, mixed);
  tile_cutoff_ = std::max(tile_cutoff_, cutoff);
  const auto serves = [&](const TileList &list) {
    // A second list costs more than the idle pairs of a slightly longer one.
    const bool similar = std::abs(list.cutoff - cutoff) < 0.15 * cutoff;
    return list.rows() == rows && list.columns() == columns && (similar || list.cutoff == 0);
  };
  const auto number = std::find_if(lists_.begin(), lists_.end(), serves) - lists_.begin();
  if (number == static_cast<std::ptrdiff_t>(lists_.size()))
    lists_.emplace_back(backend_, rows, columns);
  lists_[number].cutoff = std::max(lists_[number].cutoff, cutoff);
  return static_cast<int>(number);
}

void Neighborhood::choose_skins()
{
  double shortest = no_cutoff;
  double rows = 0;
  for (const TileList &list : lists_) {
    if (list.cutoff == 0) continue;
    shortest = std::min(shortest, list.cutoff);
    rows += sets_[list.rows()].members;
  }
  const bool has_tiles = tile_cutoff_ > 0;
  cutoff_ = has_tiles ? tile_cutoff_ : sets_.shortest_cutoff();
  // All ranks must choose the same skins.
  if (has_tiles) rows = ranks_.max(rows);
  // Below a thousand rows, a sweep takes no less than a launch does.
  const double launch = backend_.processor().launch_cost / std::max(rows, 1000.0);
  skins_.plan(has_tiles ? shortest : cutoff_, has_tiles, search_sweeps + search_launches * launch,
              pruning_sweeps + launch);
  if (points_share_ > 0 && !backend_.processor().is_device) skins_.widen_for_points(points_share_);
  // The grid spans four radii each way, which no listed pair can drift out of.
  tables_.grid_step = (tile_cutoff_ + skins_.widest()) / (1 << 29);
}

double Neighborhood::site_count(const std::vector<int> &side) const
{
  double count = 0;
  for (const int part : side) count += static_cast<double>(virtuals_.site_count(part));
  return count;
}

std::string Neighborhood::problem(const std::vector<int> &side) const
{
  for (const int part : side)
    if (std::string problem = virtuals_.problem(part); !problem.empty()) return problem;
  return "";
}

// It goes by the definition, so a group might repeat any other part.
bool Neighborhood::has_repeats(const std::vector<int> &side) const
{
  std::vector<int> others;
  std::vector<IdRange> ranges;
  for (const int k : side) {
    const SitePart &part = membership_.part(k);
    if (part.kind != SitePart::Kind::atoms)
      others.push_back(k);
    else if (part.ids.empty())
      return side.size() > 1;
    else if (membership_.members(k).missing < 0)
      ranges.insert(ranges.end(), part.ids.begin(), part.ids.end());
  }
  const auto has_twice = [](auto &items) {
    std::sort(items.begin(), items.end());
    return std::adjacent_find(items.begin(), items.end()) != items.end();
  };
  std::sort(ranges.begin(), ranges.end());
  std::vector<std::int64_t> ids;
  if (!is_rising(ranges)) for_each_id(ranges, [&](std::int64_t id) { ids.push_back(id); });
  return has_twice(others) || has_twice(ids);
}

void Neighborhood::see(const Frame &frame)
{
  tables_.bodies.atoms = frame.atoms;
  if (seen_box_ && seen_box_->same_as(frame.box)) return;
  seen_box_ = frame.box;
  std::copy_n(frame.box.edge, 3, tables_.edge);
  tables_.motion = BoxMotion(sorted_box_, frame.box);
  tables_.nearest = NearestImage(frame.box, image_cutoff_);
  tables_.allowed_drift =
      cutoff_ == no_cutoff ? HUGE_VAL : tables_.motion.allowed_drift(cutoff_, skins_.outer());
  allow_inner_drift();
}

void Neighborhood::allow_inner_drift()
{
  // The images have shifted with the box, and offsets from the references are in float.
  const BoxMotion &motion = tables_.motion;
  double lost = 1e-6 * (skins_.outer() + norm(motion.translation) +
                        motion.shrinkage * sorted_box_.distance_bound(tables_.bodies.origin));
  for (int k = 0; k < 3; ++k)
    if (pruned_box_.periodic[k]) lost += norm(tables_.edge[k] - pruned_box_.edge[k]);
  tables_.allowed_inner_drift = tile_cutoff_ > 0 ? (skins_.inner() - lost) / 2 : HUGE_VAL;
}

void Neighborhood::next_status()
{
  backend_.flush();
  turn_ = 1 - turn_;
  tables_.status = statuses_ + turn_;
}

void Neighborhood::track(Tracking tracking) { sets_.track(tracking, statuses_ + 1 - turn_); }

Status Neighborhood::read_status()
{
  Status status{};
  mailbox_.deliver(tables_.status, sizeof status);
  mailbox_.receive(&status);
  ++counts_.waits;
  if (ranks_.size() > 1) ranks_.max(&status.drift2, sizeof status / sizeof(double));
  return status;
}

void Neighborhood::require_no_failure(const Status &status) const
{
  if (status.massless != 0)
    throw Failure(membership_.part(static_cast<int>(status.massless) - 1).name() +
                  " has no mass, so it has no centre");
  if (status.not_finite != 0) throw non_numeric_coordinate();
}

void Neighborhood::repack_for_pruning(const Box &box)
{
  skins_.renew_inner();
  pruned_box_ = box;
  allow_inner_drift();
  track(Tracking::at_pruning);
}

bool Neighborhood::predicts(const Frame &frame) const
{
  return frame.steady && may_predict_ && skins_.can_predict();
}

// Whether it is clear without tracking that the sites must be sorted.
bool Neighborhood::is_spent(const Frame &frame) const
{
  return tables_.allowed_drift <= 0 || norm2(frame.box.origin() - tables_.bodies.origin) != 0 ||
         (predicts(frame) && skins_.next_drift() >= tables_.allowed_drift);
}

void Neighborhood::pack_halos(const Atoms &atoms)
{
  // Virtual bodies are placed only in the force call.
  has_packed_ = virtuals_.count() == 0 && atoms.count() == atom_count_;
  if (!has_packed_) return;
  backend_.flush();
  tables_.bodies.atoms = atoms;
  sets_.pack_halos();
  backend_.flush();
}

bool Neighborhood::foresee(const Frame &frame)
{
  if (ranks_.size() == 1 || !frame.steady || virtuals_.need_messages()) return false;
  see(frame);
  if (is_spent(frame)) return false;
  sets_.announce_halos();
  return predicts(frame);
}

Renewal Neighborhood::follow(const Frame &frame, bool has_interior)
{
  if (!frame.steady && ranks_.sum(frame.atoms.count() != atom_count_ ? 1 : 0) != 0)
    return Renewal::regrouping;
  see(frame);
  if (is_spent(frame)) return frame.steady ? Renewal::sorting : Renewal::regrouping;

  next_status();
  if (!frame.steady) backend_.enqueue(CheckAtoms{}, atom_count_);
  virtuals_.sum_parts(points_);
  if (virtuals_.need_messages()) sets_.announce_halos();
  virtuals_.place();
  sets_.send_halos(std::exchange(has_packed_, false) && frame.marked && frame.steady);
  if (predicts(frame)) {
    status_unread_ = true;
    const bool prunes = skins_.next_inner_drift() >= tables_.allowed_inner_drift;
    halos_on_their_way_ = !prunes && has_interior && ranks_.size() > 1;
    if (!halos_on_their_way_) sets_.receive_halos();
    if (!prunes) {
      track(halos_on_their_way_ ? Tracking::own_sites : Tracking::all_sites);
      return Renewal::none;
    }
    repack_for_pruning(frame.box);
    return Renewal::pruning;
  }

  sets_.receive_halos();
  track(Tracking::all_sites);
  const Status status = read_status();
  if (status.regrouped != 0) return Renewal::regrouping;
  require_no_failure(status);
  const double drift = std::sqrt(status.drift2);
  const double inner_drift = std::sqrt(status.inner_drift2);
  skins_.observe(drift, inner_drift, frame.steady);
  if (drift >= tables_.allowed_drift * (frame.bins.fresh ? nearly_used_up : 1 - 1e-9))
    return Renewal::sorting;
  if (inner_drift < tables_.allowed_inner_drift * (1 - 1e-9)) return Renewal::none;
  next_status();
  repack_for_pruning(frame.box);
  return Renewal::pruning;
}

void Neighborhood::receive_halos()
{
  halos_on_their_way_ = false;
  backend_.flush();
  sets_.receive_halos();
  track(Tracking::halo_sites);
}

// This covers the rounding of positions that are far from the origin.
double Neighborhood::search_radius(double cutoff) const
{
  return cutoff + skins_.outer() + 1e-14 * sorted_box_.distance_bound(tables_.bodies.origin);
}

Status Neighborhood::sort_sets(const Frame &frame, const Bins &bins)
{
  tables_.bins = bins;
  sets_.sort(frame, search_radius(tile_cutoff_));
  track(Tracking::at_pruning);
  const Status status = read_status();
  require_no_failure(status);
  return status;
}

void Neighborhood::sort(const Frame &frame)
{
  ++counts_.sorts;
  has_packed_ = halos_on_their_way_ = false;
  next_status();
  skins_.renew_outer();
  sorted_box_ = pruned_box_ = frame.box;
  tables_.bodies.origin = frame.box.origin();
  seen_box_.reset();
  see(frame);
  virtuals_.sum_parts(points_);
  virtuals_.place();
  const Bins &bins = frame.bins;
  const bool bins_serve = bins.hold(atom_count_) && (bins.fresh || bins.filling != outrun_filling_);
  if (sort_sets(frame, bins_serve ? bins : Bins{}).outside_bins != 0) {
    outrun_filling_ = bins.filling;
    next_status();
    sort_sets(frame, {});
  }
  counts_.lists_from_bins += sets_.sorted_sets(true);
  counts_.lists_of_own_bins += sets_.sorted_sets(false);
}

void Neighborhood::search()
{
  for (TileList &list : lists_) {
    if (list.cutoff == 0) continue;
    list.search(sets_[list.rows()].count, search_radius(list.cutoff));
    const SetView &columns = sets_[list.columns()];
    if (columns.count > columns.members) list.mark_boundary();
  }
}

void Neighborhood::prune()
{
  if (tile_cutoff_ > 0) ++counts_.prunings;
  for (TileList &list : lists_)
    if (list.cutoff > 0)
      list.prune(list.cutoff + skins_.inner(),
                 list.rows() != list.columns() || sets_[list.rows()].by_molecule);
}

bool Neighborhood::conclude(const Status &status)
{
  if (!std::exchange(status_unread_, false)) return true;
  require_no_failure(status);
  const double drift = std::sqrt(status.drift2);
  const double inner_drift = std::sqrt(status.inner_drift2);
  skins_.observe(drift, inner_drift, true);
  if (tile_cutoff_ == 0) return true;
  const bool past_halos = drift >= tables_.allowed_drift * (1 - 1e-9);
  if (past_halos || inner_drift >= tables_.allowed_inner_drift) ++counts_.outruns;
  return !past_halos || ranks_.size() == 1;
}

} // namespace gpucoord
