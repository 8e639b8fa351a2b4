// A *map* works on each site by itself. Its kernel derives from SiteMap, and has:
//
//   static constexpr const char *name;
//   void forward(tables, slot)
//   void backward(tables, slot)       adds to the adjoints of its inputs
//
// One that `reads_positions` also adds to their gradients. Its backward() then takes the Reactions.
#pragma once

#include "ops/base/operation.h"

#include <functional>

namespace gpucoord {

struct SiteMap {
  static constexpr bool reads_positions = false;

  int node;
  int set;
  SiteArray source; // Its first input.
  SiteArray made;

  // Once the node has taken its columns.
  static SiteMap of(const Node &node)
  {
    return {node.number, node.set, node.inputs[0]->array, node.array};
  }
};

template <class Map> struct MapSites {
  static constexpr Kernel kernel = Kernel{Map::name}.alone();

  const Map *map;
  bool is_backward;

  GPUCOORD_INLINE void run(const SiteTables &tables, int slot) const
  {
    if (!is_own_slot(tables, map->set, slot)) return;
    if (!is_backward)
      map->forward(tables, slot);
    else if constexpr (!Map::reads_positions)
      map->backward(tables, slot);
  }
};

// Sums that each team of one stage forms, and that AddParts then adds up.
struct PartialSums {
  double *part; // For each sum, those of all teams.
  int teams;

  template <class Team>
  GPUCOORD_INLINE void put(int sum, int task, const Team &team, double own) const
  {
    own = team.sum(own);
    if (team.lane == 0) part[std::ptrdiff_t{sum} * teams + task] = own;
  }
};

struct AddParts {
  static constexpr Kernel kernel = Kernel{"add parts"}.in_teams().alone();

  PartialSums sums;
  double *to;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables & /*tables*/, int sum, const Team &team) const
  {
    const double *part = sums.part + std::ptrdiff_t{sum} * sums.teams;
    double total = 0;
    for (int k = team.lane; k < sums.teams; k += Team::size) total += part[k];
    total = team.sum(total);
    if (team.lane == 0) to[sum] += total;
  }
};

// Some columns of a set, each number times its site's weight.
struct WeightedColumns {
  const double *first;
  double *weight; // Null if all are 1.
  std::int16_t count;
  bool adds_weights; // As one more column.
  int set;

  [[nodiscard]] GPUCOORD_INLINE int sums() const { return count + (adds_weights ? 1 : 0); }
};

struct SumColumns {
  static constexpr Kernel kernel = Kernel{"sum columns"}.in_teams().alone();
  WeightedColumns columns;
  PartialSums sums;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables &tables, int task, const Team &team) const
  {
    const int set = columns.set;
    const int count = tables.set[set].count;
    const SlotRange slots = slice_of(count, task, sums.teams);
    const SiteArray sites{{}, {columns.weight}, {}};
    for (int k = 0; k < columns.sums(); ++k) {
      const double *column =
          k < columns.count ? columns.first + std::ptrdiff_t{k} * count : nullptr;
      double sum = 0;
      for (int slot = slots.begin + team.lane; slot < slots.end; slot += Team::size)
        if (is_own_slot(tables, set, slot))
          sum += sites.presence(slot) * (column != nullptr ? column[slot] : 1);
      sums.put(k, task, team, sum);
    }
  }
};

// What a map that reads positions adds up over its sites.
struct Reactions {
  static constexpr int size = virial_size + 3;

  double virial[virial_size];
  Vec3d on_origin; // The gradient by a site that all others are measured from.
};

template <class Map> struct MapPositionsBack {
  static constexpr Kernel kernel = Kernel{Map::backward_name}.in_teams().alone();

  const Map *map;
  PartialSums sums;

  template <class Team>
  GPUCOORD_INLINE void run(const SiteTables &tables, int task, const Team &team) const
  {
    const SlotRange slots = slice_of(tables.set[map->set].count, task, sums.teams);
    Reactions own{};
    for (int slot = slots.begin + team.lane; slot < slots.end; slot += Team::size)
      if (is_own_slot(tables, map->set, slot)) map->backward(tables, slot, own);
    for (int k = 0; k < virial_size; ++k) sums.put(k, task, team, own.virial[k]);
    for (int axis = 0; axis < 3; ++axis)
      sums.put(virial_size + axis, task, team, own.on_origin[axis]);
  }
};

template <class Map> class MapNode : public Node {
public:
  // It puts columns into the node's array, and returns the kernel.
  using Arrange = std::function<Map(Node &node, Columns &columns)>;

  MapNode(const NodeSetup &setup, int columns, Arrange arrange)
      : Node(setup), map_(work.backend), sums_(work.backend), columns_(columns),
        arrange_(std::move(arrange))
  {
  }

  [[nodiscard]] int columns() const override { return columns_; }

  void lay_out(Columns columns) override
  {
    const Map map = arrange_(*this, columns);
    map_.assign(&map, 1);
    if constexpr (Map::reads_positions) sums_.reserve(std::size_t{Reactions::size} * teams());
  }

  void forward(const Request & /*request*/, Portion /*left*/) override
  {
    work.backend.enqueue(MapSites<Map>{map_.data(), false}, count());
  }

  void backward([[maybe_unused]] const Request &request) override
  {
    if constexpr (Map::reads_positions) {
      work.backend.enqueue(MapPositionsBack<Map>{map_.data(), {sums_.data(), teams()}}, teams());
      if (request.virial) add_reactions(0, virial_size, work.virial);
    } else {
      work.backend.enqueue(MapSites<Map>{map_.data(), true}, count());
    }
  }

protected:
  void add_reactions(int first, int sums, double *to) const
  {
    if (count() > 0)
      work.backend.enqueue(AddParts{{sums_.data() + std::ptrdiff_t{first} * teams(), teams()}, to},
                           sums);
  }

  // Adds this rank's part of their sums to `to`.
  void add_up_columns(const WeightedColumns &columns, Buffer<double> &room, double *to) const
  {
    if (count() == 0) return;
    const PartialSums sums{room.reserve(static_cast<std::size_t>(columns.sums()) * teams()),
                           teams()};
    work.backend.enqueue(SumColumns{columns, sums}, teams());
    work.backend.enqueue(AddParts{sums, to}, columns.sums());
  }

  Buffer<Map> map_;

private:
  Buffer<double> sums_;
  int columns_;
  Arrange arrange_;
};

template <class Map>
std::unique_ptr<Node> make_map(const NodeSetup &setup, int columns,
                               typename MapNode<Map>::Arrange arrange)
{
  return std::make_unique<MapNode<Map>>(setup, columns, std::move(arrange));
}

inline void require_same_sites(const InputTraits &inputs, const std::string &complaint)
{
  for (const Traits &input : inputs)
    if (input.sites != inputs[0].sites) throw Failure(complaint);
}

inline void require_vectors(const Traits &input)
{
  if (input.vector_width == 0)
    throw Failure("a dot product or a global Q needs Steinhardt's vectors, or their average");
}

} // namespace gpucoord
