// How much room the outer and the inner list leave for drift, and when that is about to run out.
//
// A wide skin puts idle pairs into every sweep, and a narrow one must be renewed often. They are
// balanced from the drift alone, never from timings, so that runs repeat to the bit.
#pragma once

namespace gpucoord {

class Skins {
public:
  // `cutoff` is the shortest. Without tiles, the outer skin only keeps stencils from growing.
  // The costs of a search and a pruning are in sweeps.
  void plan(double cutoff, bool has_tiles, double search_cost, double pruning_cost);

  // Without tiles, on a CPU: the sums of the points path together meet this share of the sites.
  void widen_for_points(double share);

  [[nodiscard]] double outer() const { return outer_; }
  [[nodiscard]] double inner() const { return inner_; }

  // With more, a pair at half the box could be listed in an image that is two boxes away.
  [[nodiscard]] double widest() const { return 0.5 * cutoff_; }

  // After each force call. `steady` if it was one step of dynamics after the last.
  void observe(double drift, double inner_drift, bool steady);

  // The drifts that the next step of dynamics is unlikely to pass.
  [[nodiscard]] bool can_predict() const { return steady_calls_ > 0; }
  [[nodiscard]] double next_drift() const { return drift_ + headroom * speed_; }
  [[nodiscard]] double next_inner_drift() const { return inner_drift_ + headroom * speed_; }

  // These choose the skin of the list that is about to be made.
  void renew_outer();
  void renew_inner();

private:
  // The fastest site is seldom this much faster than the fastest of late.
  static constexpr double headroom = 1.25;

  [[nodiscard]] double best_skin(double closing_speed, double cost) const;

  double cutoff_ = 0;
  bool has_tiles_ = false;
  double search_cost_ = 0;
  double pruning_cost_ = 0;
  double outer_ = 0;
  double inner_ = 0;
  double drift_ = 0;
  double inner_drift_ = 0;
  double speed_ = 0; // Of the fastest site, in a step.
  long calls_ = 0;   // Since the outer list was made.
  long steady_calls_ = 0;
};

} // namespace gpucoord
