// All the variables of a force call, on one processor. They share their site sets, lists and
// nodes, and are evaluated together.
#pragma once

#include "device/staging.h"
#include "graph/constructed_points.h"
#include "graph/late_failure.h"
#include "graph/reducer.h"
#include "graph/results.h"

namespace gpucoord {

// A failure that is one colvar's fault.
class ColvarFailure : public SharedFailure {
public:
  ColvarFailure(int number, const Failure &cause)
      : SharedFailure(cause.what(), cause.file(), cause.line()), colvar(number)
  {
  }

  int colvar;
};

// How a colvar is being evaluated.
struct Plan {
  const char *path = "";
  std::string remark; // Why a preferred way could not be taken.
  bool mixed = false;
};

// What that takes, on all ranks together.
struct Cost {
  double pairs = 0;
  double list_bytes = 0;
};

// A point that stays where it is, and the derivative of the bias by its position.
struct FixedPointGradient {
  const SitePart *part;
  Vec3d position;
  Vec3d gradient;
};

struct Forces {
  Virial virial{}; // This rank's part of the sum over pairs of separation times gradient.
  std::vector<FixedPointGradient> points; // Every rank has the whole of each.
};

// Calls that can throw are collective, and need Communicator::guard. After a failure, the next
// forward() starts afresh.
class Engine {
public:
  // The colvars must all take the same images.
  Engine(std::unique_ptr<Backend> backend, Communicator &ranks, const std::vector<Colvar> &colvars,
         std::vector<std::vector<Weighted>> outputs);
  Engine(const Engine &) = delete;
  Engine &operator=(const Engine &) = delete;
  ~Engine() = default;

  [[nodiscard]] Needs needs() const { return neighborhood_.membership().needs(); }
  [[nodiscard]] int output_count() const { return static_cast<int>(outputs_.size()); }
  // The rows of the last forward pass, in all its loops over tiles or bonds.
  [[nodiscard]] double rows_of_pairs() const { return nodes_.active_rows_of_pairs(); }

  // The names that stand for coordinates of points. They need values before each frame.
  [[nodiscard]] const std::vector<std::string> &parameters() const
  {
    return neighborhood_.parameters();
  }
  void set_parameters(const std::vector<double> &values) { neighborhood_.set_parameters(values); }

  // Estimates the pairs that each colvar would look at, on all ranks, before any of that work.
  std::vector<double> estimate_pairs(const Frame &frame);

  // The positions of the next frame are final, once what the MD program has started is done.
  void mark_positions() { backend_->mark_stream(); }

  // The same for several ranks, with those positions. The halos are packed now, so that they can
  // travel while the force field is at work. It is not collective.
  void mark_positions(const Frame &frame);

  // Starts on the wanted outputs. Their values depend on nothing but the frame: what is kept from
  // earlier calls is checked against it.
  void forward(const Frame &frame, const std::vector<char> &wanted, Request request);

  // An all-reduce that comes after the MD program has had to wait for the GPU needs no wait of its
  // own. One that is pending must come before any other collective call. It asks for the frame
  // again if the sites turn out to have outrun the halos.
  [[nodiscard]] bool all_reduce_is_pending() const { return phase_ == Phase::before_all_reduce; }
  void finish_all_reduce(const std::function<Frame()> &frame_now);

  // On one rank: if the last bias had a slope for just one output, that output's gradient is found
  // now, unless it has been. The next backward() then only has to scale it.
  void anticipate();

  // Without this, the last of that work may wait to share a launch with backward().
  void flush();

  // By output. Waits for the last forward(), and reports a failure that the kernels have found.
  const std::vector<double> &values();

  // Adds the forces of an adjoint on each output, which must be idle unless that was wanted. It may
  // be called several times for one forward(), and waits only if that asked for the virial.
  Forces backward(const std::vector<OutputAdjoint> &adjoints, const AtomArray &target);

  // After a steady frame, one rank's failure in backward() may reach the others only through this
  // or the next forward().
  void confirm();

  // Add the values of a `per_site` colvar, or its sites' weights, to the first column of their
  // atoms, on the host.
  void add_values(int colvar, const AtomArray &target);
  void add_weights(int colvar, const AtomArray &target);

  [[nodiscard]] Plan plan(int colvar) const;
  Cost cost(int colvar);

  // The numbers of sites.
  struct SiteCounts {
    double fewer, more;
  };
  [[nodiscard]] SiteCounts site_counts(int colvar) const;

  // The sum of a colvar's array, as of the last values().
  [[nodiscard]] double array_total(int colvar) const;

  [[nodiscard]] const NeighborCounts &counts() const { return neighborhood_.counts(); }
  [[nodiscard]] const Neighborhood &neighborhood() const { return neighborhood_; }
  [[nodiscard]] const Backend &backend() const { return *backend_; }

private:
  // Where the last forward() stands.
  enum class Phase : std::uint8_t { has_values, before_all_reduce, before_delivery };

  // What the next frame needs, whatever it is like. Each includes those before it.
  enum class Debt : std::uint8_t { none, search, regrouping, plan };

  template <class Work> auto or_start_afresh(const Work &work) -> decltype(work())
  {
    try {
      return work();
    } catch (...) {
      start_afresh();
      throw;
    }
  }

  void start_afresh();
  [[noreturn]] void blame(int colvar, const Failure &cause);
  Frame take_in(Frame frame);
  void regroup(const Frame &frame);
  void renew(Frame frame, Renewal renewal);
  void activate(const std::vector<char> &wanted);
  void prepare(const Frame &frame, Renewal renewal, const std::vector<char> &wanted);
  void pack_numbers_for_halos();
  void start_sums();
  void start_without_all_reduce(const std::function<void()> &start);
  bool add_ranks_sums();
  void require_no_failed_node();
  void read_values();
  void engage(const std::vector<OutputAdjoint> &adjoints);
  [[nodiscard]] int lone_output(const std::vector<OutputAdjoint> &adjoints) const;
  void find_gradients(const std::vector<OutputAdjoint> &adjoints);
  void find_expected_gradient();
  void drop_anticipated();
  Forces add_forces(const std::vector<OutputAdjoint> &adjoints, const AtomArray &target);
  void add_by_atom(const Node &node, const double *numbers, const AtomArray &target);
  [[nodiscard]] PairPlan leading_pairs(int array) const;

  std::unique_ptr<Backend> backend_;
  Communicator &ranks_;
  Step step_;
  Mailbox mailbox_;
  Staging staging_;
  Neighborhood neighborhood_;
  Workspace work_;
  Nodes nodes_;
  ConstructedPoints constructed_;
  Images images_;
  Reducer reducer_;
  Results results_;
  LateFailure late_failure_;
  std::vector<std::vector<Weighted>> outputs_;

  Phase phase_ = Phase::has_values;
  Debt debt_ = Debt::plan;
  Request request_;
  bool steady_ = false;
  // Outputs, or -1: the one that the last bias acted on, and that whose gradient waits to be
  // spread.
  int expected_ = -1;
  int anticipated_ = -1;
  std::vector<OutputAdjoint> unit_adjoints_; // Kept to spare an allocation on each step.
  std::vector<char> wanted_;                 // Empty if it must be looked at again.

  // By array: those that are wanted, and those that a bias may act on.
  std::vector<Word> active_, engaged_, next_engaged_;
  Posted<Word> posted_active_;
  Posted<OutputAdjoint> posted_adjoints_;
  std::vector<double> candidates_;             // By array, as last estimated.
  std::vector<ValuesOfSet> numbers_for_halos_; // From their packing until they are in place.
  std::vector<double> values_;
};

} // namespace gpucoord
