// How a kernel is named, and found again among all that a build has.
//
// A kernel is a small struct whose members are its arguments, with a `static constexpr Kernel
// kernel`. The layers above list their kernels, and each backend compiles those lists.
#pragma once

#include "core/portable.h"

#include <cstdint>
#include <type_traits>

namespace gpucoord {

// FNV-1a. Unlike a place in a list, it is known without knowing the other kernels.
constexpr std::uint32_t kernel_id(const char *name)
{
  std::uint32_t id = 2166136261U;
  for (; *name != 0; ++name) id = (id ^ static_cast<unsigned char>(*name)) * 16777619U;
  return id;
}

enum class Role : std::uint8_t {
  stage,          // Has run(tables, index), which is called for each index, in any order.
  loop,           // Each backend has its own code for it.
  pair_function,  // See kernels/pair_function.h,
  bond_evaluator, // kernels/bond_evaluator.h,
  reduction       // and ops/base/reduction.h.
};

struct Kernel {
  const char *name;
  Role role = Role::stage;
  bool by_team = false;
  bool shares_launch = true;
  int least_for_a_thread = 2048; // Indices that repay the start of a CPU's thread.
  int registers = 0; // The most that a GPU's thread may take in a launch of its own, if not zero.

  // The stage's run() also takes the team that shares an index: `size` threads, each with its
  // `lane`. They can form a sum() or a max(), or more quickly a bound(), which is a max() of
  // numbers that aren't negative, rounded up by less than a part in a million.
  [[nodiscard]] constexpr Kernel in_teams(int least = 2048) const
  {
    return {name, role, true, shares_launch, least, registers};
  }

  // The same, where an index stands for a whole Span.
  [[nodiscard]] constexpr Kernel over_spans() const { return in_teams(2); }

  // A stage that few inputs need stays out of the shared launch, whose registers all inputs pay
  // for.
  [[nodiscard]] constexpr Kernel alone() const
  {
    return {name, role, by_team, false, least_for_a_thread, registers};
  }

  // For a stage whose rare paths would otherwise leave room for too few threads.
  [[nodiscard]] constexpr Kernel in_registers(int most) const
  {
    return {name, role, by_team, shares_launch, least_for_a_thread, most};
  }
};

// Device code may read constants only if they are scalars.
template <class K> constexpr std::uint32_t id_of = kernel_id(K::kernel.name);
template <class K> constexpr bool is_by_team = K::kernel.by_team;
template <class K> constexpr bool shares_launch = K::kernel.shares_launch;

template <class... Kernels> struct List {};

template <class... A, class... B> List<A..., B...> operator+(List<A...>, List<B...>);
template <class... Lists> using Joined = decltype((List<>{} + ... + Lists{}));

template <Role role, class... K>
Joined<std::conditional_t<K::kernel.role == role, List<K>, List<>>...> having_role(List<K...>);
template <Role role, class All> using WithRole = decltype(having_role<role>(All{}));

template <class... K> constexpr bool have_distinct_names(List<K...> /*kernels*/)
{
  const std::uint32_t ids[] = {id_of<K>...};
  std::size_t equal_pairs = 0;
  for (const std::uint32_t a : ids)
    for (const std::uint32_t b : ids) equal_pairs += a == b ? 1 : 0;
  return equal_pairs == sizeof...(K);
}

// A type, as the argument of a generic lambda.
template <class K> struct Type {
  using Is = K;
};

// Calls use(Type<K>{}) for the kernel with this ID. False if the list has none.
template <class... K, class Use>
GPUCOORD_INLINE bool visit(List<K...> /*kernels*/, std::uint32_t id, const Use &use)
{
  return ((id == id_of<K> && (use(Type<K>{}), true)) || ...);
}

[[noreturn]] void throw_unregistered(const char *name);

// The same for code that runs only on the host, where an unknown kernel is an error.
template <class... K, class Use>
GPUCOORD_HOST_INLINE void dispatch(List<K...> /*kernels*/, const char *name, std::uint32_t id,
                                   const Use &use)
{
  if (!((id == id_of<K> && (use(Type<K>{}), true)) || ...)) throw_unregistered(name);
}

} // namespace gpucoord
