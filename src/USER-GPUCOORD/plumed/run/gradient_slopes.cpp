#include "plumed/run/gradient_slopes.h"

#include <algorithm>

namespace gpucoord {

std::vector<double> short_gradients(const GradientPlan &plan,
                                    const std::vector<Gradient> &gradients,
                                    const std::vector<std::int64_t> &ids, Communicator &ranks)
{
  const std::size_t count = gradients.size();
  std::vector<double> slopes(count * plan.terms());
  const auto rest = [&](std::size_t a, std::size_t b) -> double & {
    return slopes[a * plan.terms() + 3 * plan.shared + b];
  };
  const auto first = plan.atoms.begin();
  const auto last = first + static_cast<std::ptrdiff_t>(plan.shared);
  for (std::size_t atom = 0; atom < ids.size(); ++atom) {
    const auto found = std::lower_bound(first, last, ids[atom]);
    const bool is_shared = found != last && *found == ids[atom];
    for (std::size_t a = 0; a < count; ++a) {
      for (int axis = 0; axis < 3 && is_shared; ++axis)
        slopes[a * plan.terms() + 3 * (found - first) + axis] = gradients[a][atom][axis];
      for (std::size_t b = 0; b <= a && !is_shared; ++b)
        rest(a, b) += dot(gradients[a][atom], gradients[b][atom]);
    }
  }
  ranks.sum(slopes.data(), slopes.size());

  // In place. A gradient that the earlier ones span leaves only rounding, and gets no column.
  constexpr double rounding = 1e-14;
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      double left = rest(a, b);
      for (std::size_t k = 0; k < b; ++k) left -= rest(a, k) * rest(b, k);
      if (b == a)
        rest(a, a) = left > rounding * rest(a, a) ? std::sqrt(left) : 0;
      else
        rest(a, b) = rest(b, b) > 0 ? left / rest(b, b) : 0;
    }
  }
  return slopes;
}

} // namespace gpucoord
