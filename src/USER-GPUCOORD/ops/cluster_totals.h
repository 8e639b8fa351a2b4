// What is known of all clusters at once. The first input has the sites, and the second the labels
// of their clusters. It works on the host of every rank, in the order of the list.
#pragma once

#include "ops/base/places.h"
#include "ops/base/site_map.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace gpucoord {

struct ClusterTotals {
  enum class Gives : std::uint8_t {
    // The sum of a cluster's weighted values, on its first site. The other sites are absent,
    sums,
    sums_and_zeros, // or else have a zero.
    ranks           // Each site has its cluster's place by size, from 1.
  };
  Gives gives;

  [[nodiscard]] auto tied() const { return gives; }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    require_same_sites(inputs, "a cluster's values must be on its own sites");
    made.vector_width = 0;
    made.values_have_slope =
        gives != Gives::ranks && (made.values_have_slope || made.weights_have_slope);
    made.has_weights = gives == Gives::sums;
    made.weights_have_slope = false;
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return (gives == Gives::ranks ? "the ranks" : "the sums of " + inputs[0]) + " by " + inputs[1];
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const;
};

class ClusterTotalsNode final : public Node {
public:
  using Gives = ClusterTotals::Gives;

  ClusterTotalsNode(const NodeSetup &setup, Gives gives)
      : Node(setup), gives_(gives), places_(*this)
  {
  }

  void plan(const Box & /*box*/) override { places_.plan(); }
  void regroup() override { places_.regroup(); }
  [[nodiscard]] int columns() const override { return 2; }

  void lay_out(Columns columns) override
  {
    array = {columns.take(1), {gives_ == Gives::sums ? columns.take(1).data : nullptr}, {}};
  }

  void forward(const Request & /*request*/, Portion /*left*/) override
  {
    const SiteArray &source = inputs[0]->array;
    table_ = places_.gather({source.value.data, source.weight.data, inputs[1]->array.value.data});
    const std::size_t sites = places_.count();
    std::unordered_map<double, std::size_t> first_with_label;
    std::vector<double> sum(sites), size(sites), is_present(sites);
    first_.resize(sites);
    for (std::size_t k = 0; k < sites; ++k) {
      const std::size_t first = first_[k] = first_with_label.emplace(label(k), k).first->second;
      ++size[first];
      sum[first] += weight(k) * value(k);
      if (weight(k) != 0) is_present[first] = 1;
    }
    places_.write(gives_ == Gives::ranks ? ranks_by(size) : sum, array.value.data);
    if (gives_ == Gives::sums) places_.write(is_present, array.weight.data);
  }

  void backward(const Request & /*request*/) override
  {
    if (gives_ == Gives::ranks) return;
    const std::vector<double> of_sum = places_.gather({array.value.adjoint});
    std::vector<double> of_value(of_sum.size()), of_weight(of_sum.size());
    for (std::size_t k = 0; k < of_sum.size(); ++k) {
      of_value[k] = of_sum[first_[k]] * weight(k);
      of_weight[k] = weight(k) != 0 ? of_sum[first_[k]] * value(k) : 0;
    }
    places_.add(of_value, inputs[0]->array.value.adjoint);
    places_.add(of_weight, inputs[0]->array.weight.adjoint);
  }

private:
  [[nodiscard]] double value(std::size_t site) const { return table_[3 * site]; }
  [[nodiscard]] double label(std::size_t site) const { return table_[3 * site + 2]; }

  [[nodiscard]] double weight(std::size_t site) const
  {
    return table_[3 * site + 1] < least_weight ? 0 : table_[3 * site + 1];
  }

  // Of two equal clusters, the larger is that whose first site comes later.
  [[nodiscard]] std::vector<double> ranks_by(const std::vector<double> &size) const
  {
    std::vector<std::size_t> order(size.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return std::pair(size[a], a) > std::pair(size[b], b);
    });
    std::vector<double> rank(size.size());
    for (std::size_t k = 0; k < order.size(); ++k) rank[order[k]] = static_cast<double>(k + 1);
    for (std::size_t k = 0; k < rank.size(); ++k) rank[k] = rank[first_[k]];
    return rank;
  }

  Gives gives_;
  Places places_;
  std::vector<double> table_;
  std::vector<std::size_t> first_; // The first site of each site's cluster.
};

inline std::unique_ptr<Node> ClusterTotals::make_node(const NodeSetup &setup) const
{
  return std::make_unique<ClusterTotalsNode>(setup, gives);
}

namespace registered {
using cluster_totals = List<>;
}

} // namespace gpucoord
