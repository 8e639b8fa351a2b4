// The passes over pairs of a function of smooth histograms: of each site's own pairs, or of all.
#pragma once

#include "kernels/bond_loop.h"
#include "ops/base/pair_histogram.h"

namespace gpucoord {

// It has a column for each histogram. Its rows are the bins, and then the two below. Once the
// function has been evaluated, a bin has its derivative by what was in that bin.
struct HistogramTable {
  static constexpr int further_rows = 2;

  double *first;
  int bins;
  int histograms;
  bool is_local;

  [[nodiscard]] GPUCOORD_INLINE double &at(int row, int slot) const
  {
    return first[is_local ? std::ptrdiff_t{row} * histograms + slot : row];
  }

  [[nodiscard]] GPUCOORD_INLINE double &value(int slot) const { return at(bins, slot); }
  [[nodiscard]] GPUCOORD_INLINE double &by_log_volume(int slot) const { return at(bins + 1, slot); }
};

// The sites' axes are the pass's input.
struct HistogramPairs : WithOwnLoop {
  static constexpr Kernel kernel{"histogram pairs", Role::bond_evaluator};

  PairSmearing smearing;
  HistogramTable table;
  double sites;

  template <BondRole role, class Rows, class AddTally, class V>
  GPUCOORD_INLINE void run(const SiteTables &tables, const BondPass &pass, const Rows &rows,
                           const AddTally &tally, V (&virial)[virial_size]) const
  {
    if constexpr (role == BondRole::sums) fill(tables, pass, rows, tally);
    if constexpr (role == BondRole::as_site) backward(pass, rows, virial);
  }

private:
  // One for each lane.
  template <class V> struct Pairs {
    V distance;
    unsigned in_range; // A bit for each.
    RadialGaussian<V> radial;
    Vec3<V> axis; // The other site's.
    V cosine;

    // Calls use(lane).
    template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
    {
      if constexpr (Lanes<V>::width == 1) {
        if (in_range != 0) use(0);
      } else {
        for (unsigned left = in_range; left != 0; left &= left - 1)
          use(static_cast<int>(trailing_zeros(left)));
      }
    }
  };

  template <class Rows, class V = typename Rows::V>
  [[nodiscard]] GPUCOORD_INLINE Vec3<V> axis_of(const BondPass &pass,
                                                const typename Rows::Slots &slots) const
  {
    if (!smearing.histogram.has_cosines()) return {V{}, V{}, V{}};
    const double *x = pass.input.data;
    const std::ptrdiff_t count = pass.row_count;
    return {Rows::gather(x, slots), Rows::gather(x + count, slots),
            Rows::gather(x + 2 * count, slots)};
  }

  // Calls use(separation, slots, pairs).
  template <class Rows, class Use>
  GPUCOORD_INLINE void for_each_pair(const BondPass &pass, const Rows &rows, const Use &use) const
  {
    using V = typename Rows::V;
    const Vec3<V> own_axis = axis_of<Rows>(pass, rows.own);
    const V cutoff = splat<V>(smearing.histogram.cutoff);
    rows.for_each_bond([&](const Vec3<V> &separation, const typename Rows::Slots &other,
                           auto is_listed) GPUCOORD_LAMBDA {
      const V r = Lanes<V>::sqrt(norm2(separation));
      const Vec3<V> axis = axis_of<Rows>(pass, other);
      use(separation, other,
          Pairs<V>{r, Lanes<V>::below(is_listed ? r : cutoff, cutoff), smearing.round(r), axis,
                   dot(own_axis, axis)});
    });
  }

  template <class V, class Use>
  GPUCOORD_INLINE void for_each_bin(const Pairs<V> &pairs, int lane, const Use &use) const
  {
    smearing.for_each_bin(pairs.radial.in_lane(lane), Lanes<V>::get(pairs.cosine, lane), use);
  }

  template <class Rows, class AddTally>
  GPUCOORD_INLINE void fill(const SiteTables &tables, const BondPass &pass, const Rows &rows,
                            const AddTally &tally) const
  {
    for_each_pair(
        pass, rows,
        [&](const auto & /*separation*/, const auto &others, auto pairs) GPUCOORD_LAMBDA {
          const auto add = [&](int lane, const auto &to_bin) GPUCOORD_LAMBDA {
            for_each_bin(pairs, lane,
                         [&](int bin, double amount, double /*by_r*/, double /*by_c*/)
                             GPUCOORD_LAMBDA { to_bin(bin, amount); });
          };
          if (table.is_local)
            return pairs.for_each([&](int lane) GPUCOORD_LAMBDA {
              const int slot = Rows::slot_in(rows.own, lane);
              add(lane, [&](int bin, double amount)
                            GPUCOORD_LAMBDA { add_to_own(&table.at(bin, slot), amount); });
            });
          // A pair of this rank's is taken once, and counts twice.
          unsigned doubled = 0;
          for (int lane = 0; lane < Lanes<typename Rows::V>::width; ++lane) {
            const int slot = Rows::slot_in(rows.own, lane);
            const int other = Rows::slot_in(others, lane);
            const unsigned is_own = is_own_slot(tables, pass.neighbors.rows, other) ? 1 : 0;
            doubled |= is_own << lane;
            pairs.in_range &= ~((is_own & (takes_pair(slot, other) ? 0U : 1U)) << lane);
          }
          pairs.for_each([&](int lane) GPUCOORD_LAMBDA {
            const double ends = 1 + (doubled >> lane & 1U);
            add(lane, [&](int bin, double amount) GPUCOORD_LAMBDA { tally(bin, ends * amount); });
          });
        });
  }

  // Of the function, by each pair's distance and by its cosine.
  template <class V> struct Slopes {
    V by_r{};
    V by_c{};
  };

  // worth_of(lane, bin) is the function's slope by what that lane's pair has in the bin.
  template <class V, class WorthOf>
  GPUCOORD_INLINE Slopes<V> bin_by_bin(const Pairs<V> &pairs, const WorthOf &worth_of) const
  {
    Slopes<V> slopes;
    pairs.for_each([&](int lane) GPUCOORD_LAMBDA {
      Slopes<double> own;
      for_each_bin(pairs, lane,
                   [&](int bin, double amount, double along_r, double along_c) GPUCOORD_LAMBDA {
                     const double worth = amount * worth_of(lane, bin);
                     own.by_r += worth * along_r;
                     own.by_c += worth * along_c;
                   });
      Lanes<V>::set(slopes.by_r, lane, own.by_r);
      Lanes<V>::set(slopes.by_c, lane, own.by_c);
    });
    return slopes;
  }

  template <class Rows, class V, class Slots>
  GPUCOORD_INLINE Slopes<V> slopes_of(const Pairs<V> &pairs, const Slots &own, const Slots &others,
                                      const double *adjoint) const
  {
    if (table.is_local)
      return bin_by_bin(pairs, [&](int lane, int bin) GPUCOORD_LAMBDA {
        const int slot = Rows::slot_in(own, lane);
        const int other = Rows::slot_in(others, lane);
        return adjoint[slot] * table.at(bin, slot) + adjoint[other] * table.at(bin, other);
      });
    if (smearing.histogram.has_cosines())
      return bin_by_bin(pairs,
                        [&](int /*lane*/, int bin) GPUCOORD_LAMBDA { return table.first[bin]; });
    return {pairs.distance < smearing.histogram.cutoff
                ? smearing.slope_by_distance(pairs.radial, table.first)
                : V{}};
  }

  // Each pair is in the histograms of both its ends.
  template <class Rows, class V>
  GPUCOORD_INLINE void backward(const BondPass &pass, const Rows &rows,
                                V (&virial)[virial_size]) const
  {
    using L = Lanes<V>;
    const double *adjoint = pass.value.adjoint;
    const V scale = table.is_local ? splat<V>(1) : Rows::gather(adjoint, rows.own) * (2 * sites);
    Vec3<V> by_position{};
    Vec3<V> by_axis{};
    for_each_pair(
        pass, rows,
        [&](const Vec3<V> &separation, const auto &others, const Pairs<V> &pairs) GPUCOORD_LAMBDA {
          const Slopes<V> slopes = slopes_of<Rows>(pairs, rows.own, others, adjoint);
          const Vec3<V> g = separation * (scale * slopes.by_r *
                                          L::reciprocal(pairs.distance, pairs.distance > 0));
          by_position -= g;
          by_axis += pairs.axis * (scale * slopes.by_c);
          if (pass.virial != nullptr) add_to_virial(separation * splat<V>(0.5), g, virial);
        });
    by_position = total_of(rows, by_position);
    if (smearing.histogram.has_cosines()) by_axis = total_of(rows, by_axis);
    V by_log_volume{};
    rows.for_each_row([&](int lane, int slot) GPUCOORD_LAMBDA {
      pass.gradient[slot] += in_lane(by_position, lane);
      L::set(by_log_volume, lane, adjoint[slot] * table.by_log_volume(slot));
      for (int k = 0; k < 3 && smearing.histogram.has_cosines(); ++k)
        pass.input.add_adjoint(std::ptrdiff_t{k} * pass.row_count + slot,
                               in_lane(by_axis, lane)[k]);
    });
    for (int k = 0; k < 3; ++k) virial[k] += by_log_volume;
  }
};

} // namespace gpucoord
