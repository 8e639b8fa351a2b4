// Gives the first input's sites the values that they have in the second, which may have more sites.
#pragma once

#include "ops/base/site_map.h"

namespace gpucoord {

// For each body of this rank: one more than its slot, or zero if the set doesn't have it.
struct IndexBodies {
  static constexpr Kernel kernel = Kernel{"index bodies"}.alone();

  int set;
  int *place;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    if (is_own_slot(tables, set, slot)) place[tables.set[set].body[slot]] = slot + 1;
  }
};

struct TransferValues : SiteMap {
  static constexpr const char *name = "transfer values";

  Numbers given;
  const int *place;

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    const int from = place[tables.set[set].body[slot]] - 1;
    if (from < 0) tables.report_failure(node);
    made.value.data[slot] = from >= 0 ? given[from] : 0;
  }

  GPUCOORD_INLINE void backward(const SiteTables &tables, int slot) const
  {
    const int from = place[tables.set[set].body[slot]] - 1;
    if (from >= 0) given.add_adjoint(from, made.value.adjoint[slot]);
  }
};

class TransferNode final : public MapNode<TransferValues> {
public:
  explicit TransferNode(const NodeSetup &setup)
      : MapNode(setup, 1, [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        place_(work.backend)
  {
  }

  void plan(const Box & /*box*/) override { inputs[1]->use_set(); }

  // The slots change with each sort.
  void forward(const Request &request, Portion left) override
  {
    work.backend.enqueue(IndexBodies{inputs[1]->set, place_.data()}, inputs[1]->count());
    MapNode::forward(request, left);
  }

private:
  TransferValues arrange(Columns &columns)
  {
    array = {columns.take(1), array.weight, {}};
    return {SiteMap::of(*this), inputs[1]->array.value,
            place_.assign_zeros(work.tables.bodies.first_halo)};
  }

  Buffer<int> place_;
};

struct Transfer {
  std::string if_missing; // The message for a site that the second input lacks.

  [[nodiscard]] auto tied() const { return std::tie(if_missing); }

  static void describe(Traits &made, const InputTraits &inputs)
  {
    made.vector_width = 0;
    made.values_have_slope = inputs[1].values_have_slope;
  }

  static std::string words(const InputNames &inputs)
  {
    return inputs[0] + " with the values of " + inputs[1];
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    auto node = std::make_unique<TransferNode>(setup);
    node->failure = if_missing;
    return node;
  }
};

namespace registered {
using transfer = List<IndexBodies, MapSites<TransferValues>>;
}

} // namespace gpucoord
