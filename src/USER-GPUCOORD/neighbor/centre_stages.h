// The stages that find centres, and hand their forces on to their atoms.
#pragma once

#include "kernels/site_tables.h"

namespace gpucoord {

GPUCOORD_INLINE void place_body(const SiteTables &tables, int centre)
{
  const BodyRule &rule = tables.centres.rule[centre];
  const Site total = tables.centres.total[centre];
  const double mass = rule.rule == Rule::copy ? 1 : total.key;
  if (!(mass > 0)) atomic_max(&tables.status->massless, rule.part + 1);
  tables.bodies.virtuals[centre].position = total.position * (mass > 0 ? 1 / mass : 0);
}

GPUCOORD_INLINE void store_centre_sum(const SiteTables &tables, int node, const CentreSum &sum)
{
  const CentreTables &centres = tables.centres;
  const CentreNode own = centres.node[node];
  if (!own.is_root) {
    centres.node_sum[node] = sum;
    return;
  }
  centres.total[own.centre] = {sum.moment, sum.mass};
  if (centres.rule[own.centre].is_complete) place_body(tables, own.centre);
}

GPUCOORD_INLINE double weight_of(const SiteTables &tables, const BodyRule &rule, int body)
{
  const Atoms &atoms = tables.bodies.atoms;
  if (rule.equal_weights || !tables.centres.has_masses) return 1;
  if (body >= atoms.count()) return tables.centres.total[body - atoms.count()].key;
  return rule.held_mass != nullptr ? rule.held_mass[atoms.id[body] - 1] : atoms.mass(body);
}

// The leaves of the trees.
struct SumMembers {
  static constexpr Kernel kernel{"sum members"};

  int first_node;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const CentreNode node = tables.centres.node[first_node + k];
    const BodyRule rule = tables.centres.rule[node.centre];
    const int *member = tables.centres.member;
    const Bodies &bodies = tables.bodies;
    CentreSum sum{};
    Vec3d previous{};
    if (rule.rule == Rule::chain && !node.starts)
      previous = bodies.position(member[node.begin - 1]);
    for (int m = node.begin; m < node.end; ++m) {
      const double mass = weight_of(tables, rule, member[m]);
      Vec3d position = bodies.position(member[m]);
      // Another rank has unwrapped the members that it has sent.
      if (rule.unwraps && member[m] < bodies.atoms.count())
        position += bodies.atoms.image_shift(member[m], tables.edge);
      if (rule.rule == Rule::chain) {
        sum.stretch +=
            node.starts && m == node.begin ? position : tables.nearest(position - previous);
        previous = position;
        position = sum.stretch;
      }
      sum.mass += mass;
      sum.moment += rule.rule == Rule::copy ? position : position * mass;
    }
    store_centre_sum(tables, first_node + k, sum);
  }
};

struct JoinSums {
  static constexpr Kernel kernel{"join sums"};

  int first_node;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    const CentreNode node = tables.centres.node[first_node + k];
    CentreSum sum{};
    for (int child = node.begin; child < node.end; ++child) {
      const CentreSum part = tables.centres.node_sum[child];
      sum.mass += part.mass;
      sum.moment += part.moment + sum.stretch * part.mass;
      sum.stretch += part.stretch;
    }
    store_centre_sum(tables, first_node + k, sum);
  }
};

// Those whose totals have come from other ranks.
struct PlaceBodies {
  static constexpr Kernel kernel{"place bodies"};

  int first;

  GPUCOORD_INLINE void run(const SiteTables &tables, int k) const
  {
    if (!tables.centres.rule[first + k].is_complete) place_body(tables, first + k);
  }
};

struct ClearBodyGradients {
  static constexpr Kernel kernel{"clear body gradients"};

  static GPUCOORD_INLINE void run(const SiteTables &tables, int centre)
  {
    tables.centres.gradient[centre] = {};
  }
};

struct SpreadToMembers {
  static constexpr Kernel kernel{"spread to members"};

  int first_sharer;

  GPUCOORD_INLINE void run(const SiteTables &tables, int index) const
  {
    if (tables.has_failed()) return;
    const CentreTables &centres = tables.centres;
    const int k = first_sharer + index;
    const int member = centres.sharer[k];
    Vec3d gradient{};
    for (int entry = centres.first_share[k]; entry < centres.first_share[k + 1]; ++entry) {
      const int body = centres.share[entry];
      const BodyRule rule = centres.rule[body];
      const double mass = weight_of(tables, rule, member);
      Vec3d of_body = centres.gradient[body];
      if (rule.outer >= 0) {
        const double weight = centres.rule[rule.outer].equal_weights ? 1 : centres.total[body].key;
        of_body = centres.gradient[rule.outer] * (weight / centres.total[rule.outer].key);
      }
      gradient += of_body * (rule.rule == Rule::copy ? 1 : mass / centres.total[body].key);
    }
    tables.add_gradient(member, gradient);
  }
};

using CentreStages = List<SumMembers, JoinSums, PlaceBodies, ClearBodyGradients, SpreadToMembers>;

} // namespace gpucoord
