#include "ops/base/reduction.h"

#include "core/failure.h"

namespace gpucoord {

std::string Reduction::words() const
{
  using Takes = ReductionStyle::Takes;
  std::string name = style.name;
  if (style.takes == Takes::threshold) return name + " " + threshold.words();
  if (style.takes == Takes::window)
    return name + " " + format_number(window.lower) + setting("and", window.upper) +
           setting(window.triangular ? "with triangles of" : "with Gaussians of", window.width);
  if (style.takes == Takes::nothing) return name;
  return name + " " + format_number(style.takes == Takes::order ? order : width);
}

} // namespace gpucoord
