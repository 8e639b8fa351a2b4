// Copies of host arrays on a device, for a LAMMPS whose atoms aren't there already.
#pragma once

#include "core/frame.h"
#include "device/buffer.h"

namespace gpucoord {

// Arrays that the backend can reach pass through unchanged.
class Staging {
public:
  explicit Staging(Backend &backend);

  Frame reach(const Frame &frame, Needs needs);
  Bins reach(const Bins &bins);

  // A zeroed stand-in for forces on the host, and the addition of what it has gained. The second
  // flushes the backend.
  AtomArray borrow(const AtomArray &target);
  void give_back(const AtomArray &target);

private:
  [[nodiscard]] bool is_staged(bool on_device) const
  {
    return backend_.processor().is_device && !on_device;
  }

  Backend &backend_;
  Buffer<char> position_, mask_, id_, molecule_, image_, type_, mass_, bins_;
  Buffer<Vec3d> gained_;
  std::vector<Vec3d> gained_on_host_;
};

} // namespace gpucoord
