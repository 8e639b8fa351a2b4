// Sends an array to the host on the way forward, and takes the host's adjoints on the way back.
//
// Those multiply the adjoints that the colvars give. So if the colvar is a sum, and its slope is 1,
// the forces are those of any function of the values that the host has formed in between.
#pragma once

#include "ops/base/host_array.h"
#include "ops/base/places.h"
#include "ops/base/site_map.h"

namespace gpucoord {

struct ExportSites : SiteMap {
  static constexpr const char *name = "export sites";

  double *position; // Three columns, or null.
  const double *adjoint;

  GPUCOORD_INLINE void forward(const SiteTables &tables, int slot) const
  {
    made.value.data[slot] = source.value[slot];
    if (position == nullptr) return;
    const SetView &sites = tables.set[set];
    const Vec3d own = tables.bodies.position(sites.body[slot]) + tables.bodies.origin;
    for (int axis = 0; axis < 3; ++axis)
      position[std::ptrdiff_t{axis} * sites.count + slot] = own[axis];
  }

  GPUCOORD_INLINE void backward(const SiteTables & /*tables*/, int slot) const
  {
    source.value.add_adjoint(slot, made.value.adjoint[slot] * adjoint[slot]);
  }
};

class ExportNode final : public MapNode<ExportSites> {
public:
  ExportNode(const NodeSetup &setup, HostArray &host)
      : MapNode(setup, host.has_positions ? 4 : 1,
                [this](Node & /*node*/, Columns &columns) { return arrange(columns); }),
        host_(host), places_(*this), adjoint_(work.backend)
  {
    takes_hosts_adjoints = true;
  }

  void plan(const Box & /*box*/) override { places_.plan(); }
  void regroup() override { places_.regroup(); }

  void forward(const Request &request, Portion left) override
  {
    MapNode::forward(request, left);
    host_.table = places_.gather(columns_);
    host_.width = columns_.size();
  }

  void backward(const Request &request) override
  {
    host_.adjoint.resize(places_.count());
    places_.write(host_.adjoint, adjoint_.data());
    MapNode::backward(request);
  }

private:
  ExportSites arrange(Columns &columns)
  {
    const SiteArray source = array;
    array = {columns.take(1), {source.weight.data}, {}};
    double *position = host_.has_positions ? columns.take(3).data : nullptr;
    columns_ = {array.value.data, array.weight.data};
    const auto add_columns = [&](const double *first, int width) {
      for (int k = 0; k < width; ++k) columns_.push_back(first + std::ptrdiff_t{k} * count());
    };
    if (host_.has_positions) add_columns(position, 3);
    if (host_.has_vectors) add_columns(source.vector.data, source.width);
    return {SiteMap::of(*this), position, adjoint_.reserve(count())};
  }

  HostArray &host_;
  Places places_;
  std::vector<const double *> columns_;
  Buffer<double> adjoint_;
};

struct Export {
  std::shared_ptr<HostArray> host;

  [[nodiscard]] auto tied() const { return host.get(); }

  static void describe(Traits &made, const InputTraits & /*inputs*/)
  {
    made.vector_width = 0;
    made.has_weights = true;
    made.weights_have_slope = false;
  }

  static std::string words(const InputNames &inputs) { return inputs[0] + " on the host"; }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    return std::make_unique<ExportNode>(setup, *host);
  }
};

namespace registered {
using exported = List<MapSites<ExportSites>>;
}

} // namespace gpucoord
