// Each vector's component along the weighted sum of them all. The mean of those is the length of
// the mean vector, as in a global Q. Its slopes are right only for that mean, or for the sum.
#pragma once

#include "kernels/bond_evaluator.h"
#include "ops/base/site_map.h"

namespace gpucoord {

struct AlignVectors : SiteMap {
  static constexpr const char *name = "align vectors";

  const double *total; // Of the weighted vectors, and then of the weights.

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    double along = 0;
    for (int k = 0; k < source.width; ++k) along += total[k] * source.vector.data[k * count + slot];
    made.value.data[slot] = along * inverse_length();
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    const double factor = inverse_length();
    for (int k = 0; k < source.width; ++k)
      source.vector.adjoint[k * count + slot] += made.value.adjoint[slot] * total[k] * factor;
  }

  [[nodiscard]] GPUCOORD_INLINE double inverse_length() const
  {
    double length2 = 0;
    for (int k = 0; k < source.width; ++k) length2 += total[k] * total[k];
    const double length = std::sqrt(length2);
    return length > least_length * total[source.width] ? 1 / length : 0;
  }
};

class AlignmentNode final : public MapNode<AlignVectors> {
public:
  explicit AlignmentNode(const NodeSetup &setup)
      : MapNode(setup, 1, [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        parts_(work.backend), total_(work.backend), width_(inputs[0]->vector_width + 1)
  {
  }

  void forward(const Request &request, Portion left) override
  {
    const SiteArray &source = inputs[0]->array;
    add_up_columns({source.vector.data, source.weight.data, static_cast<std::int16_t>(source.width),
                    true, set},
                   parts_, total_.assign_zeros(width_));
    add_up_ranks(total_, width_);
    MapNode::forward(request, left);
  }

private:
  AlignVectors arrange(Columns &columns)
  {
    array = {columns.take(1), array.weight, {}};

    return {SiteMap::of(*this), total_.reserve(width_)};
  }

  Buffer<double> parts_, total_;
  std::size_t width_;
};

struct Alignment {
  static auto tied() { return 0; }

  static void describe(Traits &made, const InputTraits &inputs)
  {
    require_vectors(inputs[0]);
    made.vector_width = 0;
    made.own.why_last =
        "a global order parameter has no value for each site, so it can't feed another";
  }

  static std::string words(const InputNames &inputs)
  {
    return "the vectors of " + inputs[0] + " along their sum";
  }
  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return std::make_unique<AlignmentNode>(setup);
  }
};

namespace registered {
using alignment = List<MapSites<AlignVectors>>;
}

} // namespace gpucoord
