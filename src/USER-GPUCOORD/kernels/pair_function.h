// A pair function says what one pair adds to its row's number. It has two functions of the
// separation, which points to the row. Each takes scalars or SIMD vectors, and gives zeros where a
// pair is not `counted`:
//
//   PairValue<V> forward(const Vec3<V> &separation, Mask counted) const;
//   Vec3<V> backward(const Vec3<V> &separation, Mask counted) const;   // The value's gradient.
#pragma once

#include "core/vec3.h"
#include "device/atomics.h"
#include "device/kernel.h"

namespace gpucoord {

template <class V> struct PairValue {
  V value;
  V steepness; // No component of the gradient is larger.
};

// Over some or all of an array.
struct PairSum {
  double value;

  // The sum of the pairs' own. For distances, that is the number of pairs. Where sites have
  // weights, it is the sum of those.
  double steepness;

  GPUCOORD_INLINE void operator+=(const PairSum &other)
  {
    value += other.value;
    steepness += other.steepness;
  }
};

template <class Team> GPUCOORD_INLINE PairSum team_sum(const Team &team, const PairSum &own)
{
  return {team.sum(own.value), team.sum(own.steepness)};
}

template <class V> GPUCOORD_INLINE V largest_component(const Vec3<V> &a)
{
  return greater(greater(greater(a.x, -a.x), greater(a.y, -a.y)), greater(a.z, -a.z));
}

// A pair function of any type, as an entry of a table.
class AnyPairFunction {
public:
  AnyPairFunction() = default;

  template <class Function> static AnyPairFunction of(const Function &function)
  {
    static_assert(sizeof function <= sizeof bytes_);
    AnyPairFunction any;
    any.id_ = id_of<Function>;
    std::memcpy(any.bytes_, &function, sizeof function);
    return any;
  }

  template <class Function> [[nodiscard]] GPUCOORD_INLINE const Function &as() const
  {
    return *reinterpret_cast<const Function *>(bytes_);
  }

  template <class Functions, class Use> GPUCOORD_INLINE void visit(const Use &use) const
  {
    gpucoord::visit(Functions{}, id_,
                    [&](auto type) GPUCOORD_LAMBDA { use(as<typename decltype(type)::Is>()); });
  }

private:
  std::uint32_t id_ = 0;
  // The largest has the coefficients of a rational function.
  alignas(double) unsigned char bytes_[52 * sizeof(double)]{};
};

} // namespace gpucoord
