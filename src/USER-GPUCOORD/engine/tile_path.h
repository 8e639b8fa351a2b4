// The path for two extended groups and a cutoff under half the box: tile masks, kept until the
// atoms have drifted through their margin.
#pragma once

#include "engine/box_tree.h"
#include "engine/sort_sites.h"
#include "engine/tile_list.h"

#include <utility>

namespace gpucoord {

template <class Backend> class TilePath {
public:
  TilePath(Backend &backend, Communicator &ranks, Groups<Backend> &groups, const Switch &function,
           bool mixed)
      : backend_(backend), ranks_(ranks), groups_(groups), function_(function), mixed_(mixed),
        tuner_(function.reach()), halo_{{backend, ranks, groups[0]}, {backend, ranks, groups[1]}},
        list_{TileList<Backend>(backend), TileList<Backend>(backend)}, tree_storage_(backend)
  {
  }

  [[nodiscard]] double pairs() const { return pairs_; }
  [[nodiscard]] std::size_t list_bytes() const { return list_[0].bytes() + list_[1].bytes(); }

  // From freshly selected groups.
  void build(const Frame &frame)
  {
    travel_ = 0;
    begin_list(frame.box);
    if (ranks_.size() > 1) plan_halos(frame);
    for (int s = 0; s < groups_.side_count(); ++s) {
      Group<Backend> &group = groups_[s];
      sort_sites(backend_, frame, function_.reach(), group, halo_[s]);
      if (mixed_) {
        // The grid spans four radii each way, which no listed pair can drift out of.
        group.grid_step = search_radius() / (1 << 29);
        group.has_halo = ranks_.size() > 1;
        group.grid_site.reserve(site_count(s));
      }
      if (!labelled()) continue;
      groups_.write_labels(frame, s, halo_[s].count());
      halo_[s].update_labels();
    }
    groups_.pack(frame, &motion_, false);
    share_sites();
    search();
  }

  // A build that keeps the order and the packed sites. False unless the last update has just failed
  // for a small drift alone.
  bool refresh(const Frame &frame)
  {
    if (!std::exchange(order_holds_, false) || norm2(frame.box.origin() - groups_.origin()) != 0)
      return false;
    for (int s = 0; s < groups_.side_count(); ++s) {
      Group<Backend> &group = groups_[s];
      backend_.for_each("move anchors",
                        MoveAnchors{group.owned, frame.atoms.position, group.atom.data(),
                                    groups_.origin(), motion_, group.anchor.data()});
    }
    begin_list(frame.box);
    search();
    return true;
  }

  // These two bring the sites up to date. Each is false if the masks no longer hold.
  bool start_update(const Frame &frame)
  {
    motion_ = BoxMotion(box_, frame.box, radius_, function_.reach());
    if (motion_.allowed_drift <= 0) return false;
    groups_.start_pack(frame, &motion_, true);
    return true;
  }

  bool finish_update()
  {
    const PackOutcome outcome = groups_.finish_pack();
    if (outcome.regrouped) return false;
    if (outcome.drifted) {
      const double sites = (groups_[0].total + groups_[1].total) / ranks_.size();
      tuner_.learn(ranks_.max(outcome.drift), sweeps_, Backend::build_cost(sites));
      // Past this, clusters have loosened, or anchors may be so far outside the box that the next
      // images would not be enough. A halo needs a new plan in any case.
      travel_ += outcome.drift;
      const double room = motion_.lattice.narrowest_width() - function_.reach() - tuner_.margin();
      order_holds_ = ranks_.size() == 1 && travel_ < lesser(0.5 * function_.reach(), 0.4 * room);
      return false;
    }
    ++sweeps_;
    share_sites();
    return true;
  }

  void share_weights() { halo_[0].update_sites(); }

  // Returns this rank's totals over the first group's rows.
  Totals sweep(Pass pass, bool keep_output)
  {
    if (pass != Pass::counts && groups_.side_count() == 2)
      backend_.start_sweep(job(1, pass == Pass::virial ? Pass::weighted : pass, true));
    backend_.start_sweep(job(0, pass, keep_output));
    return backend_.last_totals();
  }

private:
  [[nodiscard]] int site_count(int side) const { return groups_[side].owned + halo_[side].count(); }

  [[nodiscard]] bool labelled() const
  {
    return groups_.side_count() == 2 || groups_.settings().exclude_molecules;
  }

  void begin_list(const Box &box)
  {
    box_ = box;
    radius_ = function_.reach() + tuner_.margin();
    motion_ = BoxMotion(box_, box_, radius_, function_.reach());
    sweeps_ = 1;
  }

  // Anchors and the search are in float. This covers their rounding.
  [[nodiscard]] double search_radius() const
  {
    return radius_ + 1e-6 * (box_.distance_bound(groups_.origin()) + radius_);
  }

  void search()
  {
    double listed[2] = {};
    for (int s = 0; s < groups_.side_count(); ++s) {
      const int other = groups_.partner_of(s);
      const Anchor *columns = groups_[other].anchor.data();
      listed[s] =
          list_[s].build({groups_[s].owned,
                          site_count(other),
                          groups_[s].anchor.data(),
                          columns,
                          labelled() ? groups_[s].label.data() : nullptr,
                          groups_[other].label.data(),
                          build_box_tree(backend_, columns, site_count(other), tree_storage_),
                          motion_.lattice,
                          static_cast<float>(search_radius()),
                          1,
                          {}});
    }
    pairs_ = ranks_.sum(listed[0]) * groups_[0].weight;
  }

  void plan_halos(const Frame &frame)
  {
    const Lattice &lattice = motion_.lattice;
    groups_.pack(frame, nullptr, false);
    std::vector<Site> owned[2];
    for (int s = 0; s < groups_.side_count(); ++s) groups_[s].site.read(owned[s], groups_[s].owned);
    const std::vector<Region> regions = share_regions(owned[0], owned[1], lattice, ranks_);
    for (int s = 0; s < groups_.side_count(); ++s)
      halo_[s].plan(owned[s], regions, lattice, search_radius());
  }

  void share_sites()
  {
    for (int s = 0; s < groups_.side_count(); ++s) halo_[s].update_sites();
  }

  TileSweep job(int side, Pass pass, bool keep_output)
  {
    Group<Backend> &rows = groups_[side];
    const int other = groups_.partner_of(side);
    return {pass,
            function_,
            motion_.lattice,
            rows.grid_step,
            rows.sites(rows.owned),
            groups_[other].sites(site_count(other)),
            list_[side].tiles(),
            keep_output ? rows.output(pass) : nullptr,
            groups_.pending_check()};
  }

  Backend &backend_;
  Communicator &ranks_;
  Groups<Backend> &groups_;
  Switch function_;
  bool mixed_;
  MarginTuner tuner_;
  Halo<Backend> halo_[2];
  TileList<Backend> list_[2];
  Buffer<BoxGroup, Backend> tree_storage_;
  Box box_; // At the last build.
  BoxMotion motion_;
  double radius_ = 0;
  double pairs_ = 0;
  long sweeps_ = 0;
  double travel_ = 0; // No site has moved further since the last sort.
  bool order_holds_ = false;
};

} // namespace gpucoord
