#pragma once

#include "core/variable.h"
#include "engine/picker.h"

namespace gpucoord {

template <class Backend> class PickedSelection final : public Selection {
public:
  PickedSelection(Communicator &ranks, typename Backend::Options options)
      : ranks_(ranks), backend_(options), picker_(backend_, ranks), amounts_(backend_)
  {
  }

  void gather(const Frame &given, const std::vector<std::int64_t> &ids,
              std::vector<Vec3d> &positions) override
  {
    const typename Backend::Stage stage("gather selection");
    Needs needs;
    needs.ids = true;
    Frame frame = backend_.begin(given, needs);
    frame.atoms.molecule = {};
    if (ids != ids_) {
      ids_.clear();
      picker_.choose(ids);
      ids_ = ids;
    }
    const int missing = picker_.pick(frame.atoms, {}, 0);
    if (missing >= 0) throw Failure("there is no atom " + std::to_string(ids[missing]));
    positions.clear();
    for (const PickedAtom &atom : picker_.read()) positions.push_back(atom.position);
    ranks_.agree();
  }

  void scatter(const std::vector<Vec3d> &amounts, const AtomArray &target) override
  {
    const double *flat = amounts_.assign(&amounts.front().x, 3 * amounts.size());
    backend_.add_to(target, 3, [&](const AtomArray &reachable) {
      backend_.for_each("scatter selection", SpreadGradient{picker_.count(), picker_.atom(), flat,
                                                            nullptr, 1, reachable});
    });
    ranks_.agree();
  }

private:
  Communicator &ranks_;
  Backend backend_;
  Picker<Backend> picker_;
  Buffer<double, Backend> amounts_;
  std::vector<std::int64_t> ids_;
};

} // namespace gpucoord
