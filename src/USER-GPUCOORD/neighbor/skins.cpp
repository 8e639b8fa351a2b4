#include "neighbor/skins.h"

#include <algorithm>
#include <cmath>

namespace gpucoord {
namespace {

// In cutoffs.
constexpr double narrowest = 0.02;  // Keeps the rounding of float offsets from ever mattering.
constexpr double first_outer = 0.3; // These two suit a liquid, until the drift has been seen.
constexpr double first_inner = 0.1;
constexpr double without_tiles = 0.8; // A stencil grows only with the real drift, so this is cheap.

} // namespace

void Skins::plan(double cutoff, bool has_tiles, double search_cost, double pruning_cost)
{
  search_cost_ = search_cost;
  pruning_cost_ = pruning_cost;
  // What has been learnt outlives a mere reordering of the atoms.
  if (cutoff == cutoff_ && has_tiles == has_tiles_) return;
  cutoff_ = cutoff;
  has_tiles_ = has_tiles;
  outer_ = (has_tiles ? first_outer : without_tiles) * cutoff;
  inner_ = first_inner * cutoff;
  calls_ = 0;
}

// A sort costs about a quarter of a pair for each site and step, so stencils may grow to that.
void Skins::widen_for_points(double share)
{
  if (!has_tiles_) outer_ = without_tiles * cutoff_ * std::clamp(std::cbrt(0.25 / share), 1.0, 3.0);
}

void Skins::observe(double drift, double inner_drift, bool steady)
{
  ++calls_;
  if (steady) {
    // Slow to forget, since the fastest atom's speed varies from step to step.
    speed_ = std::max({drift - drift_, inner_drift - inner_drift_, 0.98 * speed_});
    ++steady_calls_;
  }
  drift_ = drift;
  inner_drift_ = inner_drift;
}

// A pass over a list costs about (1.3 cutoff + skin)^3, since clusters have a size of their own,
// and a list lasts skin / closing_speed steps. This is near the minimum of their sum.
double Skins::best_skin(double closing_speed, double cost) const
{
  return std::sqrt(closing_speed * cost * 1.3 * cutoff_ / 3);
}

void Skins::renew_outer()
{
  if (has_tiles_ && calls_ > 0) {
    const double closing_speed = 2 * drift_ / static_cast<double>(calls_);
    // Only prunings pass over the outer list, at about every fourth step.
    const double best = best_skin(closing_speed, 4 * search_cost_ / pruning_cost_);
    // If no skin would last two calls, as when atoms jump or calls are rare, it is only a burden.
    const bool futile = 2 * closing_speed > widest();
    const double target = std::clamp(futile ? 0 : best, narrowest * cutoff_, widest());
    outer_ = (outer_ + target) / 2;
  }
  // One jump must not leave a speed that calls for a sort on every step, and is never measured
  // again.
  if (calls_ == 0) speed_ /= 2;
  drift_ = 0;
  calls_ = 0;
  renew_inner();
}

void Skins::renew_inner()
{
  if (has_tiles_ && can_predict()) {
    // A skin that ends between two steps wastes its last part, so it is cut to whole steps.
    const double closing_speed = 2 * speed_;
    const double steps =
        speed_ > 0 ? std::round(best_skin(closing_speed, pruning_cost_) / closing_speed) : 0;
    inner_ = closing_speed * (steps - 1 + headroom + 0.1);
  }
  if (has_tiles_) inner_ = std::min(std::max(inner_, narrowest * cutoff_), outer_);
  inner_drift_ = 0;
}

} // namespace gpucoord
