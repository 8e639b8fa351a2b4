// A node evaluates one operation of an engine's graph: it plans its pairs, takes its memory, and
// starts its kernels in either direction.
#pragma once

#include "kernels/bond_pass.h"
#include "kernels/neighbor_cursor.h"
#include "kernels/site_array.h"
#include "neighbor/neighborhood.h"
#include "ops/base/bond_memory.h"
#include "ops/base/formulas.h"
#include "ops/base/point_sums.h"

#include <memory>

namespace gpucoord {

enum class Path : std::uint8_t { automatic, tiles, points };

// The values are always computed.
struct Request {
  bool gradient = false; // Whether a backward pass may follow.
  bool virial = false;
  bool defers_all_reduce = false; // Where it can, to Engine::finish_all_reduce().
  bool starts_at_once = false;    // On one rank: leaves no stage to share a launch with backward().
  bool anticipates = false;       // Only with that. Engine::anticipate() then shares its launches.
};

// What all nodes of an engine work with.
struct Workspace {
  Backend &backend;
  Mailbox &mailbox;
  Communicator &ranks;
  Neighborhood &neighborhood;
  PointTables &tables;
  Formulas formulas{backend};
  PointSums points{backend, neighborhood.sets(), tables};
  BondMemory bonds{backend};

  // By the number of a reduced array, for a node that forms these by itself.
  PairSum *total = nullptr;
  double *array_virial = nullptr;

  // What all other nodes add to on the way back.
  std::map<int, Vec3d *> gradient{}; // By set.
  double *virial = nullptr;
};

// What the colvars ask of a node.
struct Demand {
  int array = -1; // Its number among those that they reduce, if it is one.
  bool only_total = true;
  bool over_pairs = false;
  bool mixed = false;       // Only if all that depend on it allow that.
  bool has_readers = false; // Among the other nodes.
  Path path = Path::automatic;
};

class Node;

struct NodeSetup {
  Workspace &work;
  int number;
  std::vector<Node *> inputs;
  Demand demand;
  int vector_width;
  bool is_plain_colvar; // No other node reads it: see ops/base/pair_sum.h.

  [[nodiscard]] bool wants_float() const
  {
    return demand.mixed && work.backend.processor().is_device;
  }
};

// How the pairs from one set to another are found.
struct PairPlan {
  int rows = 0;
  int columns = 0;
  double cutoff = 0;
  bool is_within_one_side = false;
  bool wants_tiles = false;
  const char *obstacle = nullptr; // To tiles, in any box.
  bool wants_float = false;

  int list = -1; // Negative without tiles.
  bool mixed = false;

  // Empty if it has tiles, or doesn't want any.
  [[nodiscard]] std::string why_no_tiles() const;

  // Whether this box would lead to the same list and precision.
  [[nodiscard]] bool suits(const Box &box) const;

  // Sets the last two.
  void use_tiles(Neighborhood &neighborhood, const Box &box);
  [[nodiscard]] bool can_use_tiles(const Box &box) const;
};

// Consecutive columns, which a node takes a few at a time.
class Columns {
public:
  Columns(Numbers first, int length) : next_(first), length_(length) {}

  Numbers take(int count)
  {
    const std::ptrdiff_t size = std::ptrdiff_t{count} * length_;
    return std::exchange(next_, {next_.data + size, next_.adjoint + size});
  }

private:
  Numbers next_;
  int length_;
};

// How much of its array a node keeps.
enum class ArrayForm : std::uint8_t {
  total,   // Only that, and all its sites have one adjoint.
  pairs,   // Nothing: its one colvar reduces the distances of its pairs.
  numbers, // Values without weights, which no other node reads.
  weighted // All of it.
};

class Node {
public:
  explicit Node(const NodeSetup &setup);
  Node(const Node &) = delete;
  Node &operator=(const Node &) = delete;
  virtual ~Node() = default;

  // In this order, and each after that of the node's inputs. The first two are collective. A plan
  // lasts while the numbers of sites do, and a regrouping while each rank has the same atoms.
  virtual void plan(const Box & /*box*/) {}
  virtual void regroup() {}
  [[nodiscard]] virtual int columns() const { return 0; }
  virtual void lay_out(Columns /*columns*/) {}

  // The interior may come first, while the halos are on their way. The boundary is then left.
  virtual void forward_interior(const Request & /*request*/) {}
  virtual void forward(const Request & /*request*/, Portion /*left*/) {}

  // Before those of its inputs. Only the second may touch the forces.
  virtual void backward(const Request & /*request*/) {}
  virtual void spread() {}

  // Forgets the last plan, and makes a new one.
  void plan_anew(const Box &box);

  // The set of its sites, which exists only if some node asks for it in this plan.
  int use_set();

  [[nodiscard]] const Node &sites() const { return inputs.empty() ? *this : inputs[0]->sites(); }
  [[nodiscard]] int count() const { return work.neighborhood.sets()[set].count; }

  // For a stage that adds up over the sites.
  [[nodiscard]] int teams() const;

  // By row of its array. The first has this rank's atoms, and -1 for other sites. In the second,
  // null numbers are all 1. Both wait.
  [[nodiscard]] std::vector<int> atoms() const;
  [[nodiscard]] std::vector<double> download(const double *numbers) const;

  [[nodiscard]] bool is_on_points() const { return work.points.has(demand.array); }

  Workspace &work;
  const int number;
  const std::vector<Node *> inputs;
  const Demand demand;
  const int vector_width;
  ArrayForm form = ArrayForm::weighted;
  std::string failure;               // The message, should its kernels report it.
  bool takes_hosts_adjoints = false; // So it can't go back before the bias has answered.

  bool has_bonds_in_float = false;

  // These are set only where there are no inputs.
  std::vector<int> parts;
  bool excludes_molecules = false;

  // Of the plan.
  int set = -1;
  double site_count[2]{};       // Its own and, for a plain sum, those of their partners.
  bool rows_are_shared = false; // Every rank has all sites, and a part of each one's number.
  std::vector<PairPlan> pairs;
  std::size_t list_bytes = 0;  // Of pairs that it keeps by itself.
  std::vector<int> other_sets; // That it adds gradients to, beside those of its inputs.
  std::string problem;         // Empty unless it can't be evaluated with these atoms.

  SiteArray array; // Its first input's, until it is laid out.

protected:
  // For the constructor of a node that will have pairs with these sites.
  static void want_halo(Node &input);

  void plan_pairs(const Box &box, int rows, int columns, double cutoff);
  // The same for pairs that passes over bonds will read.
  void plan_bonds(const Box &box, int rows, int columns, double cutoff);
  [[nodiscard]] Neighbors neighbors(const PairPlan &plan) const;
  // Has what doesn't depend on the evaluator.
  [[nodiscard]] BondPass bond_pass(const PairPlan &plan, BondRole role, bool virial) const;

  // Copies the numbers of other ranks' sites, unless they are all 1.
  void fill_halo(int of_set, double *data, int width) const;
  // Makes the first numbers their sums over all ranks.
  void add_up_ranks(Buffer<double> &numbers, std::size_t how_many) const;

private:
  bool has_halo_ = false;
};

} // namespace gpucoord
