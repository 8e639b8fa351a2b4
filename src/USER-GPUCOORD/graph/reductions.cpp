#include "graph/reductions.h"

#include "graph/registered.h"

namespace gpucoord {
namespace {

template <class... Kinds> std::vector<Reduction> styles_of(List<Kinds...> /*kinds*/)
{
  std::vector<Reduction> all;
  const auto add = [&](auto type) {
    using Kind = typename decltype(type)::Is;
    for (std::size_t style = 0; style < std::size(Kind::styles); ++style)
      all.push_back(Reduction::of<Kind>(style));
  };
  (add(Type<Kinds>{}), ...);
  return all;
}

} // namespace

const std::vector<Reduction> &all_reductions()
{
  static const std::vector<Reduction> all = styles_of(Reductions{});
  return all;
}

Reduction reduction_named(std::string_view name)
{
  for (const Reduction &reduction : all_reductions())
    if (reduction.is(name)) return reduction;
  throw Failure("there is no reduction '" + std::string(name) + "'");
}

} // namespace gpucoord
