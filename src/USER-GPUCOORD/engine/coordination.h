// A coordination number between groups: picks the path, keeps it current, and runs the passes.
#pragma once

#include "core/variable.h"
#include "engine/points_path.h"
#include "engine/reductions.h"
#include "engine/tile_path.h"

#include <optional>
#include <utility>

namespace gpucoord {

template <class Backend> class Coordination final : public Variable {
public:
  Coordination(const CoordinationSettings &settings, Communicator &ranks,
               typename Backend::Options options)
      : settings_(settings), ranks_(ranks), backend_(options),
        groups_(backend_, ranks, settings.groups),
        points_(backend_, ranks, groups_, settings.function)
  {
  }

  [[nodiscard]] Needs needs() const override
  {
    Needs needs = settings_.groups.needs();
    needs.bins = true;
    return needs;
  }

  [[nodiscard]] Report report() const override
  {
    Report report = report_;
    report.bytes = backend_.bytes();
    report.list_bytes = tiles_ ? tiles_->list_bytes() : 0;
    return report;
  }

  Result evaluate(const Frame &given, Request request) override
  {
    const typename Backend::Stage stage("evaluate");
    // Set again only by an evaluation that every rank finishes, so no failure leaves a stale list.
    const bool was_current = std::exchange(current_, false);
    const Frame frame = backend_.begin(given, needs());
    std::optional<Totals> totals;
    if (was_current && path_still_suits(frame.box))
      totals = on_path([&](auto &path) { return update_and_sweep(path, frame, request); });
    if (!totals) build(frame);
    const Result result = on_path([&](auto &path) {
      return finish_passes(path, request, totals ? *totals : first_sweep(path, request));
    });
    current_ = true;
    return result;
  }

  void add_gradient(double scale, const AtomArray &target) override
  {
    groups_.add_gradient(scale * linear_factor(), target);
  }

  void add_counts(const AtomArray &target) override { groups_.add_counts(target); }

private:
  // Null if the tile path can serve.
  [[nodiscard]] const char *obstacle_to_tiles(const Box &box) const
  {
    for (int s = 0; s < groups_.side_count(); ++s)
      if (!groups_[s].is_atoms()) return "tiles can't serve a centre or a point";
    if (settings_.function.cutoff == no_cutoff) return "tiles can't serve without a cutoff";
    if (2 * settings_.function.reach() >= Lattice::of(box).narrowest_width())
      return "tiles can't serve a cutoff of half the box or more";
    return nullptr;
  }

  [[nodiscard]] bool prefers_tiles() const
  {
    if (settings_.path != Path::automatic) return settings_.path == Path::tiles;
    return Backend::tiles_pay(groups_[0].total, groups_[groups_.partner_of(0)].total);
  }

  // Float errors grow with the stretch, and with the sharpness of a soft maximum.
  [[nodiscard]] bool float_suffices() const
  {
    const double width = settings_.reduction.width;
    return settings_.function.gain < 20 && (width == 0 || width >= 0.1);
  }

  template <class Use> auto on_path(const Use &use) { return tiles_ ? use(*tiles_) : use(points_); }

  [[nodiscard]] bool path_still_suits(const Box &box) const
  {
    return tiles_.has_value() == (prefers_tiles() && obstacle_to_tiles(box) == nullptr);
  }

  // Empty if the path needs a build.
  template <class SomePath>
  std::optional<Totals> update_and_sweep(SomePath &path, const Frame &frame, Request request)
  {
    if (!path.start_update(frame)) return {};
    // Where the sweep needs nothing from the host, it is queued at once, which saves a wait.
    if (Backend::launches_are_slow && ranks_.size() == 1 &&
        (groups_[0].is_atoms() || groups_[1].is_atoms())) {
      const Totals totals = first_sweep(path, request);
      return path.finish_update() ? std::optional(totals) : std::nullopt;
    }
    if (!path.finish_update()) return {};
    return first_sweep(path, request);
  }

  void build(const Frame &frame)
  {
    const typename Backend::Stage stage("build");
    ++report_.builds;
    if (tiles_ && tiles_->refresh(frame)) {
      report_.pairs = tiles_->pairs();
      return;
    }
    groups_.select(frame);
    if (groups_[0].total == 0 && settings_.reduction.kind != Reduction::Kind::sum)
      throw Failure("'reduce' needs atoms, but group '" + groups_[0].settings.name + "' is empty");
    const char *obstacle = obstacle_to_tiles(frame.box);
    if (prefers_tiles() && obstacle == nullptr) {
      report_.mixed = Backend::has_mixed && settings_.mixed && float_suffices();
      if (!tiles_) tiles_.emplace(backend_, ranks_, groups_, settings_.function, report_.mixed);
      tiles_->build(frame);
      report_.path = "tiles";
      report_.remark =
          frame.bins.usable() ? "" : "LAMMPS has no usable bins, so on a grid of its own";
      report_.pairs = tiles_->pairs();
    } else {
      tiles_.reset();
      points_.build(frame);
      report_.mixed = false;
      report_.path = "points";
      report_.remark = prefers_tiles() ? obstacle : "";
      report_.pairs = points_.pairs();
    }
  }

  // The pair sum times this is the value of a linear reduction.
  [[nodiscard]] double linear_factor() const
  {
    const bool mean = settings_.reduction.kind == Reduction::Kind::mean;
    return mean ? 1 / (groups_[0].weight * groups_[0].total) : 1;
  }

  [[nodiscard]] bool needs_counts(Request request) const
  {
    return !settings_.reduction.is_linear() || request.counts;
  }

  template <class SomePath> Totals gradient_sweep(SomePath &path, Request request)
  {
    const Pass without_virial = settings_.reduction.is_linear() ? Pass::gradient : Pass::weighted;
    return path.sweep(request.virial ? Pass::virial : without_virial, true);
  }

  template <class SomePath> Totals first_sweep(SomePath &path, Request request)
  {
    if (request.gradient && !needs_counts(request)) return gradient_sweep(path, request);
    return path.sweep(Pass::counts, needs_counts(request));
  }

  template <class SomePath> Result finish_passes(SomePath &path, Request request, Totals totals)
  {
    const bool linear = settings_.reduction.is_linear();
    Result result;
    if (!linear) {
      result.value = reduce_counts(backend_, ranks_, settings_.reduction, groups_[0], totals[0],
                                   request.gradient);
      if (request.gradient) path.share_weights();
    }
    if (request.gradient && needs_counts(request)) totals = gradient_sweep(path, request);
    ranks_.sum(totals.entry, Totals::size);

    // Within one group, each pair was visited from both ends.
    const double factor = groups_[0].weight * linear_factor();
    if (linear) result.value = totals[0] * factor;
    for (int k = 0; k < virial_size; ++k) result.virial[k] = totals[1 + k] * factor;
    if (!std::isfinite(result.value)) throw Failure("the value has overflowed");
    return result;
  }

  CoordinationSettings settings_;
  Communicator &ranks_;
  Backend backend_;
  Groups<Backend> groups_;
  PointsPath<Backend> points_;
  std::optional<TilePath<Backend>> tiles_;
  bool current_ = false;
  Report report_;
};

} // namespace gpucoord
