// The distance between two centres, or one component of it.
#pragma once

#include "core/variable.h"
#include "engine/groups.h"

#include <utility>

namespace gpucoord {

struct OpposeGradients {
  int count;
  Vec3d gradient;
  double *first;
  double *second;

  GPUCOORD_INLINE void operator()(int axis) const
  {
    first[axis] = -gradient[axis];
    second[axis] = gradient[axis];
  }
};

template <class Backend> class Distance final : public Variable {
public:
  Distance(const DistanceSettings &settings, Communicator &ranks, typename Backend::Options options)
      : component_(settings.component), ranks_(ranks), backend_(options),
        groups_(backend_, ranks, settings.groups)
  {
  }

  [[nodiscard]] Needs needs() const override { return groups_.settings().needs(); }
  [[nodiscard]] Report report() const override
  {
    return {"points", "", false, 1, 0, backend_.bytes()};
  }

  Result evaluate(const Frame &given, Request request) override
  {
    const typename Backend::Stage stage("distance");
    const bool was_current = std::exchange(current_, false);
    const Frame frame = backend_.begin(given, needs());
    if (!was_current || groups_.pack(frame, nullptr, false).regrouped) {
      groups_.select(frame);
      groups_.pack(frame, nullptr, false);
    }
    const Vec3d d = NearestImage(frame.box, no_cutoff)(groups_[1].centre - groups_[0].centre);
    const double r = norm(d);
    const Vec3d g = component_ >= 0 ? unit_vector(component_) : d * (r > 0 ? 1 / r : 0);
    if (request.gradient) {
      backend_.for_each("distance gradient",
                        OpposeGradients{3, g, groups_[0].output(Pass::gradient),
                                        groups_[1].output(Pass::gradient)});
      ranks_.agree();
    }
    current_ = true;
    return {component_ >= 0 ? d[component_] : r,
            {d.x * g.x, d.y * g.y, d.z * g.z, d.x * g.y, d.x * g.z, d.y * g.z}};
  }

  void add_gradient(double scale, const AtomArray &target) override
  {
    groups_.add_gradient(scale, target);
  }
  void add_counts(const AtomArray & /*target*/) override {}

private:
  int component_;
  Communicator &ranks_;
  Backend backend_;
  Groups<Backend> groups_;
  bool current_ = false;
};

} // namespace gpucoord
