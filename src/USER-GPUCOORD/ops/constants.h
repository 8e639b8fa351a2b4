// Gives each site of a list a number that never changes, such as its charge.
#pragma once

#include "ops/base/places.h"
#include "ops/base/site_map.h"

namespace gpucoord {

struct LookUpConstants : SiteMap {
  static constexpr const char *name = "look up constants";

  const double *by_body;

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    made.value.data[slot] = by_body[tables.set[set].body[slot]];
  }

  static GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int /*slot*/) {}
};

class ConstantsNode final : public MapNode<LookUpConstants> {
public:
  ConstantsNode(const NodeSetup &setup, const std::vector<double> &values)
      : MapNode(setup, 1, [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        values_(values), places_(*this), by_body_(work.backend)
  {
  }

  void plan(const Box & /*box*/) override { places_.plan(); }

  void regroup() override
  {
    places_.regroup();
    std::vector<double> by_body;
    for (const Word place : places_.by_body()) by_body.push_back(values_.at(place));
    by_body_.assign(by_body);
  }

  void backward(const Request & /*request*/) override {}

private:
  LookUpConstants arrange(Columns &columns)
  {
    array = {{columns.take(1).data}, array.weight, {}};
    return {SiteMap::of(*this), by_body_.data()};
  }

  const std::vector<double> &values_;
  Places places_;
  Buffer<double> by_body_;
};

struct Constants {
  std::vector<double> values; // In the order of the list.

  [[nodiscard]] auto tied() const { return std::tie(values); }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = 0;
    made.values_have_slope = false;
  }

  static std::string words(const InputNames &inputs) { return "constants on " + inputs[0]; }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return std::make_unique<ConstantsNode>(setup, values);
  }
};

namespace registered {
using constants = List<MapSites<LookUpConstants>>;
}

} // namespace gpucoord
