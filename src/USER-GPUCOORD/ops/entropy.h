// The pair entropy, in units of Boltzmann's constant: -2 pi rho times the integral of
// (g ln g - g + 1) r^2, for a smooth g(r).
#pragma once

#include "kernels/neighbor_cursor.h"
#include "ops/base/pair_histogram.h"
#include "ops/base/site_map.h"

namespace gpucoord {

constexpr double root_of_two_pi = 2.5066282746310002;

struct PairEntropy {
  // Each site of a local entropy has a histogram of its own, as does each thread of a global one.
  static constexpr int most_bins = 4096;

  PairHistogram histogram;
  bool is_local =
      false; // Otherwise every site has the entropy of all, and only their mean may be taken.
  double density = 0;                    // If zero, it is that of the sites in the box.
  std::vector<double> reference{};       // A g for each bin, in place of 1.
  double gaussian_area = root_of_two_pi; // In sigmas.

  [[nodiscard]] auto tied() const
  {
    return std::tuple(histogram.tied(), is_local, density, reference, gaussian_area);
  }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    const auto &[distance, cutoff, keeps_last_point, cosine] = histogram;
    if (distance.points < 2 || static_cast<double>(distance.points) * cosine.points > most_bins)
      throw Failure("a histogram must have from 2 to " + std::to_string(most_bins) + " points");
    if (distance.spacing > 3 * distance.sigma ||
        (histogram.has_cosines() && cosine.spacing > 3 * cosine.sigma))
      throw Failure("the points of the histogram are more than three sigmas apart");
    if (cosine.reach >= cosine.points)
      throw Failure("the cosine's sigma is wider than its range allows");
    if (inputs[0].has_weights) throw Failure("the sites of a pair entropy can't have weights");
    made.cutoff = std::max(made.cutoff, cutoff);
    made.bond_reach = std::max(made.bond_reach, cutoff);
    made.vector_width = 0;
    made.values_have_slope = true;
    made.own.citation = histogram.has_cosines()
                            ? "Orientational entropy: Piaggi and Parrinello, PNAS 115, 10251 "
                              "(2018), doi:10.1073/pnas.1811056115"
                        : is_local ? "Local entropy: Piaggi and Parrinello, J. Chem. Phys. 147, "
                                     "114112 (2017), doi:10.1063/1.4998408"
                                   : "Pair entropy: Piaggi, Valsson and Parrinello, Phys. Rev. "
                                     "Lett. 119, 015701 (2017), doi:10.1103/PhysRevLett.119.015701";
    if (!is_local)
      made.own.why_last =
          "a global pair entropy has no value for each site, so it can't feed another";
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return std::string(is_local ? "the local" : "the") +
           (histogram.has_cosines() ? " orientational" : "") + " pair entropy of " + inputs[0] +
           " on " + std::to_string(histogram.bins()) + " points" +
           setting("sigma", histogram.distance.sigma) + setting("cutoff", histogram.cutoff);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const;
};

// A *table* has a column for each histogram. Its rows are the bins, and then the two below. Once it
// is integrated, a bin has the entropy's derivative by what was in it.
struct EntropyView : SiteMap {
  static constexpr const char *name = "pair entropy";
  static constexpr const char *backward_name = "entropy backward";
  static constexpr bool reads_positions = true;
  static constexpr int entropy_row = 0;
  static constexpr int by_log_volume_row = 1;
  static constexpr int further_rows = 2;

  PairHistogram histogram;
  double bend;
  bool is_local;
  double sites;
  double density;
  double gaussian_area;
  const double *reference;
  double *table;
  int histograms; // In that table.
  Vec3d *gradient;
  Neighbors neighbors{};

  [[nodiscard]] GPUCOORD_INLINE double &entry(int row, int slot) const
  {
    return table[std::ptrdiff_t{row} * histograms + (is_local ? slot : 0)];
  }

  // Calls use(the other site, the separation, its length, the other site's axis, the cosine).
  template <class Use, class Wanted = AnySlot>
  GPUCOORD_INLINE void for_each_pair(const SiteTables &tables, int slot, const Use &use,
                                     const Wanted &is_wanted = {}) const
  {
    const auto axis_of = [&](int site) {
      return histogram.has_cosines() ? vector_at(source.vector.data, tables.set[set].count, site)
                                     : Vec3d{};
    };
    const Vec3d own = axis_of(slot);
    for (NeighborCursor other(tables, neighbors, slot);
         other.advance(tables, neighbors, is_wanted);) {
      const double r = norm(other.separation);
      const Vec3d axis = axis_of(other.slot);
      if (r < histogram.cutoff) use(other.slot, other.separation, r, axis, dot(own, axis));
    }
  }

  GPUCOORD_INLINE void integrate(const SiteTables &tables, int slot) const
  {
    constexpr double pi = 3.141592653589793;
    constexpr double least_g = 1e-10; // As in the published codes.
    const HistogramAxis &distance = histogram.distance;
    const HistogramAxis &cosine = histogram.cosine;
    const double volume = dot(tables.edge[0], cross(tables.edge[1], tables.edge[2]));
    const double rho = density > 0 ? density : sites / volume;
    const double range = histogram.has_cosines() ? 1 - cosine.first : 1;
    double per_pair = 1 / (4 * pi * rho * (is_local ? 1 : sites) * gaussian_area * distance.sigma);
    if (histogram.has_cosines()) per_pair *= range / (gaussian_area * cosine.sigma);

    double entropy = 0;
    double by_log_volume = 0;
    for (int bin = cosine.points; bin < histogram.bins(); ++bin) {
      const int point = bin / cosine.points;
      const double r2 = point * distance.spacing * (point * distance.spacing);
      const double weight =
          -2 * pi * rho / range * distance.weight(point) * cosine.weight(bin % cosine.points);
      const double g = entry(bin, slot) * per_pair / r2;
      const double ideal = reference != nullptr ? reference[bin] : 1;
      const double slope = g < least_g ? 0 : ideal < least_g ? -1 : std::log(g / ideal);
      const double rest = g < least_g || ideal < least_g ? ideal : ideal - g;
      entropy += weight * r2 * (g * slope + rest);
      by_log_volume -= weight * r2 * rest;
      entry(bin, slot) = weight * per_pair * slope;
    }
    entry(histogram.bins() + entropy_row, slot) = entropy;
    entry(histogram.bins() + by_log_volume_row, slot) = density > 0 ? 0 : by_log_volume;
  }

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    if (is_local) integrate(tables, slot);
    made.value.data[slot] = entry(histogram.bins() + entropy_row, slot);
  }

  // Each pair is in the histograms of both its ends.
  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot, Reactions &reactions) const
  {
    if (tables.has_failed()) return;
    const double *adjoint = made.value.adjoint;
    const double of_own = is_local ? adjoint[slot] : adjoint[slot] * sites;
    Vec3d by_position{};
    Vec3d by_axis{};
    for_each_pair(tables, slot,
                  [&](int other, const Vec3d &separation, double r, const Vec3d &axis, double c) {
                    const double of_other = is_local ? adjoint[other] : of_own;
                    double by_r = 0;
                    double by_c = 0;
                    histogram.for_each_bin(
                        r, c, bend, [&](int bin, double amount, double along_r, double along_c) {
                          const double worth =
                              amount * (of_own * entry(bin, slot) + of_other * entry(bin, other));
                          by_r += worth * along_r;
                          by_c += worth * along_c;
                        });
                    const Vec3d g = separation * (r > 0 ? by_r / r : 0);
                    by_position -= g;
                    by_axis += axis * by_c;
                    add_to_virial(separation * 0.5, g, reactions.virial);
                  });
    gradient[slot] += by_position;
    for (int k = 0; k < 3; ++k) {
      reactions.virial[k] += adjoint[slot] * entry(histogram.bins() + by_log_volume_row, slot);
      if (histogram.has_cosines())
        source.vector.add_adjoint(std::ptrdiff_t{k} * tables.set[set].count + slot, by_axis[k]);
    }
  }
};

// Each thread has a column to itself, so the sums don't depend on the order of the threads.
struct FillHistograms {
  static constexpr Kernel kernel{"fill histograms", Role::stage, false, false, 2};
  const EntropyView *view;
  PartialSums columns;

  GPUCOORD_INLINE void run(const SiteTables &tables, int column) const
  {
    if (tables.has_failed()) return;
    const EntropyView own = *view;
    const SlotRange slots = slice_of(tables.set[own.set].count, column, columns.teams);
    for (int slot = slots.begin; slot < slots.end; ++slot) {
      if (!is_own_slot(tables, own.set, slot)) continue;
      // In one histogram, a pair of this rank's is met once and counts twice. Its ends take turns,
      // so that all rows are equally long.
      const auto is_shared = [&](int other) {
        return !own.is_local && is_own_slot(tables, own.set, other);
      };
      const auto is_wanted = [&](int other) {
        return (other < slot) == (((other ^ slot) & 1) == 0) || !is_shared(other);
      };
      const auto add = [&](int other, const Vec3d & /*separation*/, double r,
                           const Vec3d & /*axis*/, double c) {
        const double ends = is_shared(other) ? 2 : 1;
        own.histogram.for_each_bin(
            r, c, own.bend, [&](int bin, double amount, double /*along_r*/, double /*along_c*/) {
              columns.part[std::ptrdiff_t{bin} * columns.teams + column] += ends * amount;
            });
      };
      own.for_each_pair(tables, slot, add, is_wanted);
    }
  }
};

struct IntegrateHistogram {
  static constexpr Kernel kernel = Kernel{"integrate histogram"}.alone();
  const EntropyView *view;

  GPUCOORD_INLINE void run(const SiteTables &tables, int /*index*/) const
  {
    view->integrate(tables, 0);
  }
};

class EntropyNode final : public MapNode<EntropyView> {
public:
  EntropyNode(const NodeSetup &setup, const PairEntropy &entropy)
      : MapNode(setup, 1, [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        entropy_(entropy), bins_(entropy.histogram.bins()), table_(work.backend),
        parts_(work.backend), reference_(work.backend)
  {
    want_halo(*inputs[0]);
  }

  void plan(const Box &box) override
  {
    plan_pairs(box, set, set, entropy_.histogram.cutoff);
    reference_.assign(entropy_.reference);
  }

  void forward(const Request &request, Portion left) override
  {
    // Posted anew, since the tiles move when they grow.
    view_.neighbors = neighbors(pairs.front());
    work.mailbox.post(map_.data(), &view_, sizeof view_);
    if (entropy_.histogram.has_cosines()) fill_halo(set, inputs[0]->array.vector.data, 3);
    table_.assign_zeros(table_size());
    if (entropy_.is_local) {
      work.backend.enqueue(FillHistograms{map_.data(), {table_.data(), count()}}, count());
    } else {
      const int threads = thread_count();
      const PartialSums parts{parts_.assign_zeros(static_cast<std::size_t>(bins_) * threads),
                              threads};
      work.backend.enqueue(FillHistograms{map_.data(), parts}, threads);
      work.backend.enqueue(AddParts{parts, table_.data()}, bins_);
      add_up_ranks(table_, bins_);
      work.backend.enqueue(IntegrateHistogram{map_.data()}, 1);
    }
    MapNode::forward(request, left);
  }

  void backward(const Request &request) override
  {
    if (entropy_.is_local) {
      fill_halo(set, array.value.adjoint, 1);
      fill_halo(set, table_.data(), bins_);
    }
    MapNode::backward(request);
  }

private:
  [[nodiscard]] int histograms() const { return entropy_.is_local ? count() : 1; }

  // Never none, since a null table would stand for ones.
  [[nodiscard]] std::size_t table_size() const
  {
    return static_cast<std::size_t>(bins_ + EntropyView::further_rows) * histograms() + 1;
  }

  // A GPU needs many to keep busy, but must clear and add up all their columns on each step.
  [[nodiscard]] int thread_count() const
  {
    constexpr int most_numbers = 1 << 22;
    const bool is_device = work.backend.processor().is_device;
    return std::max(is_device ? std::min(count(), most_numbers / bins_) : teams(), 1);
  }

  EntropyView arrange(Columns &columns)
  {
    array = {columns.take(1), {}, {}};
    return view_ = {SiteMap::of(*this),     entropy_.histogram,   entropy_.histogram.bend(),
                    entropy_.is_local,      site_count[0],        entropy_.density,
                    entropy_.gaussian_area, reference_.data(),    table_.reserve(table_size()),
                    histograms(),           work.gradient.at(set)};
  }

  const PairEntropy &entropy_;
  int bins_;
  EntropyView view_{};

  Buffer<double> table_, parts_, reference_;
};

inline std::unique_ptr<Node> PairEntropy::make_node(const NodeSetup &setup) const
{
  return std::make_unique<EntropyNode>(setup, *this);
}

namespace registered {
using entropy =
    List<FillHistograms, IntegrateHistogram, MapSites<EntropyView>, MapPositionsBack<EntropyView>>;
}

} // namespace gpucoord
