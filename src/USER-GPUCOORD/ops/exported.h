// Sends an array to the host on the way forward, and takes the host's adjoints on the way back.
//
// Those multiply the adjoints that the colvars give. So if the colvar is a sum, and its slope is 1,
// the forces are those of any function of the values that the host has formed in between.
#pragma once

#include "ops/base/site_map.h"

namespace gpucoord {

// By slot, of this rank.
struct HostArray {
  std::vector<int> atom; // Negative for a centre, a point or another rank's site.
  std::vector<double> value;
  std::vector<double> adjoint; // The host's to fill in. They start as zeros.
};

struct TakeHostAdjoints : SiteMap {
  static constexpr const char *name = "take host's adjoints";

  const double *adjoint;

  GPUCOORD_INLINE void forward(const SiteTables & /*tables*/, int slot) const
  {
    made.value.data[slot] = source.value[slot];
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    source.value.add_adjoint(slot, made.value.adjoint[slot] * adjoint[slot]);
  }
};

class ExportNode final : public MapNode<TakeHostAdjoints> {
public:
  ExportNode(const NodeSetup &setup, HostArray &host)
      : MapNode(setup, 1, [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        host_(host), adjoint_(work.backend)
  {
  }

  void forward(const Request &request, Portion left) override
  {
    MapNode::forward(request, left);
    host_.atom = atoms();
    host_.value = download(array.value.data);
    host_.adjoint.assign(count(), 0);
  }

  void backward(const Request &request) override
  {
    work.backend.upload(adjoint_.data(), host_.adjoint.data(), count() * sizeof(double));
    MapNode::backward(request);
  }

private:
  TakeHostAdjoints arrange(Columns &columns)
  {
    array = {columns.take(1), {array.weight.data}, {}};
    return {SiteMap::of(*this), adjoint_.reserve(count())};
  }

  HostArray &host_;
  Buffer<double> adjoint_;
};

struct Export {
  std::shared_ptr<HostArray> host;

  [[nodiscard]] auto tied() const { return host.get(); }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = 0;
    made.weights_have_slope = false;
  }

  static std::string words(const InputNames &inputs) { return inputs[0] + " on the host"; }
  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return std::make_unique<ExportNode>(setup, *host);
  }
};

namespace registered {
using exported = List<MapSites<TakeHostAdjoints>>;
}

} // namespace gpucoord
