// The pair entropy, in units of Boltzmann's constant: -2 pi rho times the integral of
// (g ln g - g + 1) r^2, for a smooth g(r).
#pragma once

#include "device/host/team.h"
#include "ops/base/histogram_pairs.h"
#include "ops/base/operation.h"

namespace gpucoord {

constexpr double root_of_two_pi = 2.5066282746310002;

struct PairEntropy {
  static constexpr int most_bins = Tallies::most_bins;

  PairHistogram histogram;
  // Otherwise every site has the entropy of all, and only their mean may be taken.
  bool is_local = false;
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

struct EntropyIntegral {
  PairHistogram histogram;
  HistogramTable table;
  double sites;
  double density;
  double gaussian_area;
  const double *reference;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables &tables, int slot, const Team &team) const
  {
    constexpr double pi = 3.141592653589793;
    constexpr double least_g = 1e-10; // As in the published codes.
    const HistogramAxis &distance = histogram.distance;
    const HistogramAxis &cosine = histogram.cosine;
    const double volume = dot(tables.edge[0], cross(tables.edge[1], tables.edge[2]));
    const double rho = density > 0 ? density : sites / volume;
    const double range = histogram.has_cosines() ? 1 - cosine.first : 1;
    double per_pair =
        1 / (4 * pi * rho * (table.is_local ? 1 : sites) * gaussian_area * distance.sigma);
    if (histogram.has_cosines()) per_pair *= range / (gaussian_area * cosine.sigma);
    double entropy = 0;
    double by_log_volume = 0;
    for (int bin = cosine.points + team.lane; bin < table.bins; bin += Team::size) {
      const int point = bin / cosine.points;
      const double r2 = point * distance.spacing * (point * distance.spacing);
      const double weight =
          -2 * pi * rho / range * distance.weight(point) * cosine.weight(bin % cosine.points);
      const double g = table.at(bin, slot) * per_pair / r2;
      const double ideal = reference != nullptr ? reference[bin] : 1;
      const double slope = g < least_g ? 0 : ideal < least_g ? -1 : std::log(g / ideal);
      const double rest = g < least_g || ideal < least_g ? ideal : ideal - g;
      entropy += weight * r2 * (g * slope + rest);
      by_log_volume -= weight * r2 * rest;
      table.at(bin, slot) = weight * per_pair * slope;
    }
    entropy = team.sum(entropy);
    by_log_volume = team.sum(by_log_volume);
    if (team.lane != 0) return;
    table.value(slot) = entropy;
    table.by_log_volume(slot) = density > 0 ? 0 : by_log_volume;
  }
};

// It also clears them for the next step.
struct ReadTallies {
  static constexpr Kernel kernel = Kernel{"read tallies"}.in_teams();

  Tallies tallies;
  double *to;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int bin, const Team &team) const
  {
    double sum = 0;
    for (int k = team.lane; k < tallies.copies; k += Team::size) {
      sum += tallies.copy(k)[bin].value();
      tallies.copy(k)[bin] = {};
    }
    sum = team.sum(sum);
    if (team.lane == 0) to[bin] = sum;
  }
};

struct IntegrateHistogram {
  static constexpr Kernel kernel = Kernel{"integrate histogram"}.in_teams();

  const EntropyIntegral *integral;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables &tables, int /*index*/, const Team &team) const
  {
    EntropyIntegral{*integral}.run(tables, 0, team);
  }
};

struct GiveEntropies {
  static constexpr Kernel kernel{"give entropies", Role::stage, false, true, 64};

  const EntropyIntegral *integral;
  int set;
  double *value;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    if (!is_own_slot(tables, set, slot)) return;
    if (integral->table.is_local) EntropyIntegral{*integral}.run(tables, slot, SoloTeam{});
    value[slot] = integral->table.value(slot);
  }
};

class EntropyNode final : public Node {
public:
  EntropyNode(const NodeSetup &setup, const PairEntropy &entropy)
      : Node(setup), entropy_(entropy), pairs_{{}, PairSmearing(entropy.histogram), {}, 0},
        bins_(entropy.histogram.bins()), table_(work.backend), reference_(work.backend),
        tallies_(work.backend), integral_(work.backend)
  {
    want_halo(*inputs[0]);
  }

  void plan(const Box &box) override
  {
    plan_bonds(box, set, set, entropy_.histogram.cutoff);
    reference_.assign(entropy_.reference);
    if (!entropy_.is_local) tallies_.assign_zeros(static_cast<std::size_t>(copies()) * bins_);
  }

  [[nodiscard]] int columns() const override { return 1; }

  void lay_out(Columns columns) override
  {
    array = {columns.take(1), {}, {}};
    pairs_.table = {table_.reserve(table_size()), bins_, histograms(), entropy_.is_local};
    pairs_.sites = site_count[0];
    const EntropyIntegral integral{entropy_.histogram, pairs_.table,           site_count[0],
                                   entropy_.density,   entropy_.gaussian_area, reference_.data()};
    integral_.assign(&integral, 1);
  }

  void forward(const Request & /*request*/, Portion /*left*/) override
  {
    if (entropy_.histogram.has_cosines()) fill_halo(set, inputs[0]->array.vector.data, 3);
    BondPass pass = bond_pass(pairs[0], BondRole::sums, false);
    if (entropy_.is_local) {
      table_.assign_zeros(table_size());
      pass.sharers = 1; // A site's column is its thread's own.
      start(pass);
    } else {
      pass.tallies = {tallies_.data(), bins_, copies()};
      pass.has_each_pair_once = work.neighborhood.sets()[set].members == count();
      start(pass);
      work.backend.enqueue(ReadTallies{pass.tallies, table_.data()}, bins_);
      add_up_ranks(table_, bins_);
      work.backend.enqueue(IntegrateHistogram{integral_.data()}, 1);
    }
    work.backend.enqueue(GiveEntropies{integral_.data(), set, array.value.data}, count());
  }

  void backward(const Request &request) override
  {
    if (entropy_.is_local) {
      fill_halo(set, array.value.adjoint, 1);
      fill_halo(set, table_.data(), bins_);
    }
    start(bond_pass(pairs[0], BondRole::as_site, request.virial));
  }

private:
  [[nodiscard]] int histograms() const { return entropy_.is_local ? count() : 1; }

  // Never none, since a null table would stand for ones.
  [[nodiscard]] std::size_t table_size() const
  {
    return static_cast<std::size_t>(bins_ + HistogramTable::further_rows) * histograms() + 1;
  }

  // Of the tallies. A GPU's threads spread over about as many numbers as it has threads at work.
  [[nodiscard]] int copies() const
  {
    constexpr int numbers = 1 << 14;
    return work.backend.processor().is_device ? std::min(numbers / bins_, 256) : 1;
  }

  void start(BondPass pass) const
  {
    pass.input = inputs[0]->array.vector;
    if (pass.row_count > 0)
      work.backend.run(
          BondWork{pass, {HistogramPairs::kernel.name, id_of<HistogramPairs>, &pairs_}});
  }

  const PairEntropy &entropy_;
  HistogramPairs pairs_;
  int bins_;
  Buffer<double> table_, reference_;
  Buffer<Tally> tallies_;
  Buffer<EntropyIntegral> integral_;
};

inline std::unique_ptr<Node> PairEntropy::make_node(const NodeSetup &setup) const
{
  return std::make_unique<EntropyNode>(setup, *this);
}

namespace registered {
using entropy = List<HistogramPairs, ReadTallies, IntegrateHistogram, GiveEntropies>;
}

} // namespace gpucoord
