// Scales the vectors to a length of 1.
#pragma once

#include "kernels/bond_evaluator.h"
#include "ops/base/site_map.h"

namespace gpucoord {

struct NormaliseVectors : SiteMap {
  static constexpr const char *name = "normalise vectors";

  // A site's components are read this many at once, so that a GPU waits for them together.
  static constexpr int batch = 13;
  struct Batch {
    double of[batch]; // Zero past the last.
  };

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const double factor = inverse_length(tables, slot);
    for (int first = 0; first < source.width; first += batch) {
      const Batch vector = read(tables, source.vector.data, slot, first);
      write(tables, made.vector.data, slot, first,
            [&](int k) GPUCOORD_LAMBDA { return vector.of[k] * factor; });
    }
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot) const
  {
    const double factor = inverse_length(tables, slot);
    const double along = product(tables, made.vector.data, made.vector.adjoint, slot);
    for (int first = 0; first < source.width; first += batch) {
      const Batch unit = read(tables, made.vector.data, slot, first);
      const Batch by_unit = read(tables, made.vector.adjoint, slot, first);
      const Batch so_far = read(tables, source.vector.adjoint, slot, first);
      write(tables, source.vector.adjoint, slot, first, [&](int k) GPUCOORD_LAMBDA {
        return so_far.of[k] + (by_unit.of[k] - along * unit.of[k]) * factor;
      });
    }
  }

  [[nodiscard]] GPUCOORD_INLINE double inverse_length(const SiteTables &tables, int slot) const
  {
    const double length2 = product(tables, source.vector.data, source.vector.data, slot);
    return length2 > least_length * least_length ? 1 / std::sqrt(length2) : 0;
  }

  GPUCOORD_INLINE double product(const SiteTables &tables, const double *a, const double *b,
                                 int slot) const
  {
    double sum = 0;
    for (int first = 0; first < source.width; first += batch)
      sum += dot<batch>(read(tables, a, slot, first).of, read(tables, b, slot, first).of, batch);
    return sum;
  }

  GPUCOORD_INLINE Batch read(const SiteTables &tables, const double *columns, int slot,
                             int first) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    Batch numbers{};
    for_each_sum<batch>(source.width - first, [&](int k) GPUCOORD_LAMBDA {
      numbers.of[k] = columns[(first + k) * count + slot];
    });
    return numbers;
  }

  template <class Number>
  GPUCOORD_INLINE void write(const SiteTables &tables, double *columns, int slot, int first,
                             const Number &number) const
  {
    const std::ptrdiff_t count = tables.set[set].count;
    for_each_sum<batch>(source.width - first, [&](int k) GPUCOORD_LAMBDA {
      columns[(first + k) * count + slot] = number(k);
    });
  }
};

struct UnitVectors {
  static auto tied() { return 0; }
  static void describe(Traits & /*made*/, const InputTraits &inputs) { require_vectors(inputs[0]); }
  static std::string words(const InputNames &inputs) { return "the unit vectors of " + inputs[0]; }

  static std::unique_ptr<Node> make_node(const NodeSetup &setup)
  {
    return make_map<NormaliseVectors>(setup, setup.vector_width, [](Node &node, Columns &columns) {
      node.array.vector = columns.take(node.vector_width);
      return NormaliseVectors{SiteMap::of(node)};
    });
  }
};

namespace registered {
using unit_vectors = List<MapSites<NormaliseVectors>>;
}

} // namespace gpucoord
