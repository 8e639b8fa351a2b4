// Passes over bonds on the host: rows across the lanes, each with its own next neighbour.
#include "backend/host/kernels.h"
#include "backend/host/simd.h"
#include "colvar/order/bond_kernels.h"

#include <utility>

namespace gpucoord {
namespace {

class LaneRows {
public:
  using V = Doubles;
  struct Slots {
    int of[double_lanes];
  };

  // Lanes past the end repeat the last row, and have no bonds.
  GPUCOORD_INLINE LaneRows(const Step &step, const BondPass &pass, int first)
      : step_(step), neighbors_(pass.neighbors)
  {
    for (int lane = 0; lane < double_lanes; ++lane) {
      own.of[lane] = lesser(first + lane, pass.row_count - 1);
      is_own_[lane] =
          first + lane < pass.row_count && is_own_slot(step, neighbors_.rows, first + lane);
    }
  }

  static GPUCOORD_INLINE V gather(const double *data, const Slots &slots)
  {
    return gather(data, slots, std::make_integer_sequence<int, double_lanes>{});
  }

  template <class Use> GPUCOORD_INLINE void for_each_bond(const Use &use) const
  {
    NeighborCursor cursor[double_lanes];
    for (int lane = 0; lane < double_lanes; ++lane)
      if (is_own_[lane]) cursor[lane] = NeighborCursor(step_, neighbors_, own.of[lane]);
    Block block;
    do {
      fill(cursor, block);
      for (int k = 0; k < block.length; ++k) use(block.separation[k], block.slots[k]);
    } while (block.length == Block::room);
  }

  template <class Use> GPUCOORD_INLINE void for_each_row(const Use &use) const
  {
    GPUCOORD_ROLLED
    for (int lane = 0; lane < double_lanes; ++lane)
      if (is_own_[lane]) use(lane, own.of[lane]);
  }

  Slots own;

private:
  struct Block {
    static constexpr int room = 32;
    int length;
    Vec3<V> separation[room];
    Slots slots[room];
  };

  template <int... lane>
  static GPUCOORD_INLINE V gather(const double *data, const Slots &slots,
                                  std::integer_sequence<int, lane...> /*lanes*/)
  {
    return V{data[slots.of[lane]]...};
  }

  __attribute__((noinline)) void fill(NeighborCursor (&cursors)[double_lanes], Block &block) const
  {
    const auto put = [&](int k, int lane, int slot, const Vec3d &separation) {
      block.slots[k].of[lane] = slot;
      block.separation[k].x[lane] = separation.x;
      block.separation[k].y[lane] = separation.y;
      block.separation[k].z[lane] = separation.z;
    };
    int found[double_lanes];
    block.length = 0;
    for (int lane = 0; lane < double_lanes; ++lane) {
      NeighborCursor cursor = cursors[lane];
      int k = 0;
      for (; k < Block::room && cursor.advance(step_, neighbors_); ++k)
        put(k, lane, cursor.slot, cursor.separation);
      cursors[lane] = cursor;
      found[lane] = k;
      block.length = greater(block.length, k);
    }
    for (int lane = 0; lane < double_lanes; ++lane)
      for (int k = found[lane]; k < block.length; ++k) put(k, lane, 0, {});
  }

  const Step &step_;
  const Neighbors &neighbors_;
  bool is_own_[double_lanes];
};

template <BondRole role, class Evaluator>
__attribute__((noinline)) void pass_rows(const Step &step, const BondPass &pass,
                                         const Evaluator &evaluator, int begin, int end,
                                         double (&virial)[virial_size])
{
  Doubles lanes[virial_size]{};
  for (int first = begin * cluster_size; first < lesser(end * cluster_size, pass.row_count);
       first += double_lanes) {
    const LaneRows rows(step, pass, first);
    BondKernel<Evaluator, LaneRows>(pass, evaluator, rows).template run<role>(lanes);
  }
  for (int k = 0; k < virial_size; ++k) virial[k] = Lanes<Doubles>::sum(lanes[k]);
}

} // namespace

template <>
void pass_bonds<GPUCOORD_SIMD_BYTES>(const Step &step, const BondWork &work, int begin, int end,
                                     double (&virial)[virial_size])
{
  if (is_idle(step, work.pass)) return;
  with_bond_kernel(work, [&](const auto &evaluator, auto role) {
    pass_rows<decltype(role)::value>(step, work.pass, evaluator, begin, end, virial);
  });
}

} // namespace gpucoord
