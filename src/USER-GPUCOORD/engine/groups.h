// Keeps the two sides of a variable in step with the atoms, and hands their results back.
#pragma once

#include "core/communicator.h"
#include "core/tiles.h"
#include "engine/group.h"

namespace gpucoord {

struct PackOutcome {
  bool regrouped; // The selected members are out of date, on some rank.
  bool drifted;   // The masks are.
  double drift;   // On this rank.
};

template <class Backend> class Groups {
public:
  Groups(Backend &backend, Communicator &ranks, const GroupPair &settings)
      : backend_(backend), ranks_(ranks), settings_(settings),
        side_{{backend, settings.side[0]}, {backend, settings.side[1]}}
  {
    // A pair's two weights add up to 1.
    side_[0].weight = settings.within_one_group() ? 0.5 : 1;
  }

  Group<Backend> &operator[](int side) { return side_[side]; }
  const Group<Backend> &operator[](int side) const { return side_[side]; }
  [[nodiscard]] const GroupPair &settings() const { return settings_; }
  [[nodiscard]] int side_count() const { return settings_.within_one_group() ? 1 : 2; }
  [[nodiscard]] int partner_of(int side) const { return side_count() - 1 - side; }
  [[nodiscard]] const Vec3d &origin() const { return origin_; }

  // Finds the members, in the order of the atoms.
  void select(const Frame &frame)
  {
    origin_ = frame.box.origin();
    const auto found = backend_.template reduce<Packing::Sum>("census", census(frame.atoms));
    overlapping_ = found[Packing::shared_census] != 0;
    double totals[2] = {found[Packing::first_census], found[Packing::second_census]};
    for (int s = 0; s < 2; ++s) {
      Group<Backend> &group = side_[s];
      group.grid_step = 0;
      group.owned = static_cast<int>(totals[s]);
      if (group.settings.role == Role::point) group.centre = group.settings.point - origin_;
      if (!group.settings.has_members()) continue;
      backend_.select(frame.atoms, group.settings.bit, group.atom.reserve(group.owned),
                      group.owned);
      group.site.reserve(group.own_sites());
      if (!group.is_atoms()) group.mass.reserve(group.owned);
    }
    ranks_.sum(totals, 2);
    for (int s = 0; s < 2; ++s) {
      side_[s].total = totals[s];
      if (side_[s].settings.role == Role::centre && totals[s] == 0)
        throw Failure("group '" + side_[s].settings.name + "' is empty, so it has no centre");
    }
  }

  // Labels the slots in their present order, leaving room for a halo.
  void write_labels(const Frame &frame, int side, int halo)
  {
    Group<Backend> &group = side_[side];
    Label *label = group.label.reserve(static_cast<std::size_t>(group.own_sites()) + halo);
    if (group.is_atoms())
      backend_.for_each("label",
                        WriteLabels{group.owned, group.atom.data(), labeller(frame), label});
    else
      backend_.for_each("label", Fill<Label>{1, label, Labeller::of_single_site(side)});
  }

  // Fills the sites of atoms, and finds the centres. With `motion`, sites follow their anchors.
  PackOutcome pack(const Frame &frame, const BoxMotion *motion, bool check_labels)
  {
    start_pack(frame, motion, check_labels);
    return finish_pack();
  }

  void start_pack(const Frame &frame, const BoxMotion *motion, bool check_labels)
  {
    const Vec3d *edge = frame.box.edge;
    const PackSource source{frame.atoms,
                            origin_,
                            {edge[0], edge[1], edge[2]},
                            labeller(frame),
                            motion != nullptr ? *motion : BoxMotion{},
                            settings_.equal_weights};
    check_labels = check_labels && settings_.exclude_molecules;
    allowed_drift2_ = motion != nullptr ? motion->allowed_drift * motion->allowed_drift : HUGE_VAL;
    packing_ = backend_.template start_reduce<Packing::Sum>(
        "pack", census(frame.atoms), pack_job<0>(source, motion != nullptr, check_labels),
        pack_job<1>(source, motion != nullptr, check_labels));
    unfinished_ = true;
  }

  // These two are for a sweep that starts before finish_pack(), which only one rank may do.
  [[nodiscard]] DriftCheck pending_check() const
  {
    return {unfinished_ ? packing_.entries() + Packing::drift2 : nullptr, allowed_drift2_};
  }

  [[nodiscard]] const double *pending_centre(int side) const
  {
    const bool pending = unfinished_ && side_[side].settings.role == Role::centre;
    return pending ? packing_.entries() + Packing::centre(side) : nullptr;
  }

  PackOutcome finish_pack()
  {
    unfinished_ = false;
    Packing::Sum sum = backend_.finish(packing_);
    // If all the old members still are members and the counts agree, there are no new ones.
    if (sum[Packing::first_census] != side_[0].owned ||
        sum[Packing::second_census] != side_[1].owned)
      sum[Packing::misfits] += 1;
    const double drift = std::sqrt(greater(sum[Packing::drift2], 0.0));
    constexpr int drifters = Packing::misfits + 1;
    sum[drifters] = DriftCheck{&sum[Packing::drift2], allowed_drift2_}.failed() ? 1 : 0;
    ranks_.sum(sum.entry, drifters + 1);

    const bool regrouped = sum[Packing::misfits] != 0;
    if (!regrouped) {
      if (sum[Packing::not_finite] != 0) throw non_numeric_coordinate();
      for (int s = 0; s < 2; ++s) find_centre(side_[s], &sum[Packing::centre(s)]);
    }
    return {regrouped, sum[drifters] != 0, drift};
  }

  void add_gradient(double scale, const AtomArray &target)
  {
    backend_.add_to(target, 3, [&](const AtomArray &reachable) {
      const SpreadGradient first = spread_job(side_[0], scale, reachable);
      const SpreadGradient second = spread_job(side_[1], scale, reachable);
      if (Backend::launches_are_slow && !overlapping_) {
        backend_.for_each("spread gradient",
                          Both<SpreadGradient>{first.count + second.count, first, second});
        return;
      }
      for (const SpreadGradient &job : {first, second}) backend_.for_each("spread gradient", job);
    });
    ranks_.agree();
  }

  void add_counts(const AtomArray &target)
  {
    const Group<Backend> &group = side_[0];
    if (!group.is_atoms()) return;
    backend_.add_to(target, 1, [&](const AtomArray &reachable) {
      backend_.for_each("spread counts", SpreadCounts{group.owned, group.atom.data(),
                                                      group.counts.data(), reachable});
    });
    ranks_.agree();
  }

private:
  [[nodiscard]] Census<Backend::grain> census(const Atoms &atoms) const
  {
    return {ceil_div(atoms.count(), Backend::grain),
            atoms.count(),
            atoms.mask,
            {side_[0].settings.bit, side_[1].settings.bit}};
  }

  [[nodiscard]] Labeller labeller(const Frame &frame) const
  {
    return {settings_.exclude_molecules ? frame.atoms.molecule : IntegerArray{}, ranks_.rank()};
  }

  template <int side>
  [[nodiscard]] Pack<side> pack_job(const PackSource &source, bool anchored,
                                    bool check_labels) const
  {
    const Group<Backend> &group = side_[side];
    return {group.owned,
            source,
            group.settings.bit,
            group.atom.data(),
            check_labels ? group.label.data() : nullptr,
            anchored ? group.anchor.data() : nullptr,
            group.writer(),
            group.weight,
            group.is_atoms() ? nullptr : group.mass.data()};
  }

  static SpreadGradient spread_job(const Group<Backend> &group, double scale,
                                   const AtomArray &target)
  {
    const bool shared = group.settings.role == Role::centre;
    return {group.owned,
            group.atom.data(),
            group.gradient.data(),
            shared ? group.mass.data() : nullptr,
            shared ? scale / group.total_mass : scale,
            target};
  }

  void find_centre(Group<Backend> &group, const double *sums) const
  {
    if (group.settings.role != Role::centre) return;
    if (!(sums[0] > 0))
      throw Failure("group '" + group.settings.name + "' has no mass, so it has no centre");
    group.total_mass = sums[0];
    group.centre = centre_of(sums);
  }

  Backend &backend_;
  Communicator &ranks_;
  GroupPair settings_;
  Group<Backend> side_[2];
  Vec3d origin_{};
  bool overlapping_ = false;
  typename Backend::template PendingSum<Packing::Sum> packing_;
  bool unfinished_ = false;
  double allowed_drift2_ = 0;
};

} // namespace gpucoord
