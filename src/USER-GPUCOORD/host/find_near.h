// Scans positions as one flat array, so that nothing has to be gathered or transposed.
#pragma once

#include "host/kernels.h"
#include "host/simd.h"

namespace gpucoord {

static int find_near(const NearScan &scan, int *near, int capacity)
{
  // Three vectors hold double_lanes atoms, with the axes in this pattern.
  Doubles centre[3];
  Doubles scale[3];
  Doubles is_periodic[3];
  Doubles limit2[3];
  for (int k = 0; k < 3 * double_lanes; ++k) {
    const double period = scan.period[k % 3];
    const double factor = period > 0 ? 1 / period : 1;
    centre[k / double_lanes][k % double_lanes] = scan.centre[k % 3];
    scale[k / double_lanes][k % double_lanes] = factor;
    is_periodic[k / double_lanes][k % double_lanes] = period > 0 ? 1 : 0;
    limit2[k / double_lanes][k % double_lanes] =
        scan.reach[k % 3] * factor * (scan.reach[k % 3] * factor);
  }

  constexpr unsigned first_of_each_atom = 0x249249U;
  const int whole = scan.count / double_lanes * double_lanes;
  int found = 0;
  const auto note = [&](int atom) {
    if (found < capacity) near[found] = atom;
    ++found;
  };
  Doubles all{};
  for (int first = 0; first < whole; first += double_lanes) {
    // The hardware's own prefetch starts anew on each page.
    __builtin_prefetch(scan.position + std::ptrdiff_t{3} * lesser(first + 128, whole - 1));
    unsigned close = 0;
    Doubles offset[3];
    for (int v = 0; v < 3; ++v) {
      __builtin_memcpy(&offset[v], scan.position + std::ptrdiff_t{3} * first + v * double_lanes,
                       sizeof(Doubles));
      offset[v] = (offset[v] - centre[v]) * scale[v];
      offset[v] -= Lanes<Doubles>::round(offset[v]) * is_periodic[v];
      close |= Lanes<Doubles>::below(offset[v] * offset[v], limit2[v]) << v * double_lanes;
    }
    all += offset[0] + offset[1] + offset[2];
    for (close &= close >> 1U & close >> 2U & first_of_each_atom; close != 0; close &= close - 1)
      note(first + __builtin_ctz(close) / 3);
  }
  for (int atom = whole; atom < scan.count; ++atom) note(atom);
  return __builtin_isfinite(Lanes<Doubles>::sum(all)) != 0 ? found : -1;
}

} // namespace gpucoord
