// The stages that find centres, and hand their forces on to their atoms.
#pragma once

#include "neighbor/site_tables.h"

namespace gpucoord {

GPUCOORD_INLINE void place_shared(const SiteTables &tables, int shared)
{
  const Rule rule = tables.shared.rule[shared].rule;
  const Site total = tables.shared.total[shared];
  const double mass = rule == Rule::copy ? 1 : total.key;
  if (!(mass > 0)) atomic_max(&tables.status->massless, shared + 1);
  tables.bodies.shared[shared].position = total.position * (mass > 0 ? 1 / mass : 0);
}

GPUCOORD_INLINE void store_centre_sum(const SiteTables &tables, int node, const CentreSum &sum)
{
  const SharedTables &shared = tables.shared;
  const CentreNode own = shared.node[node];
  if (!own.is_root) {
    shared.node_sum[node] = sum;
    return;
  }
  shared.total[own.shared] = {sum.moment, sum.mass};
  if (shared.is_whole || shared.rule[own.shared].rule == Rule::by_chain)
    place_shared(tables, own.shared);
}

GPUCOORD_INLINE double weight_of(const SiteTables &tables, const SharedRule &rule, int body)
{
  const Atoms &atoms = tables.bodies.atoms;
  if (rule.equal_weights || !tables.shared.has_masses) return 1;
  if (body >= atoms.count()) return tables.shared.total[body - atoms.count()].key;
  return rule.held_mass != nullptr ? rule.held_mass[atoms.id[body] - 1] : atoms.mass(body);
}

// The leaves of the tree. The argument is the first of them.
template <> struct Kernel<Stage::sum_members> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const CentreNode node = tables.shared.node[launch.argument + k];
    const SharedRule rule = tables.shared.rule[node.shared];
    const int *member = tables.shared.member;
    const Bodies &bodies = tables.bodies;
    CentreSum sum{};
    Vec3d previous{};
    if (rule.rule == Rule::by_chain && !node.starts)
      previous = bodies.position(member[node.begin - 1]);
    for (int m = node.begin; m < node.end; ++m) {
      const double mass = weight_of(tables, rule, member[m]);
      Vec3d position = bodies.position(member[m]);
      if (rule.rule == Rule::by_flags && !rule.ignores_flags)
        position += bodies.atoms.image_shift(member[m], tables.edge);
      if (rule.rule == Rule::by_chain) {
        sum.stretch +=
            node.starts && m == node.begin ? position : tables.nearest(position - previous);
        previous = position;
        position = sum.stretch;
      }
      sum.mass += mass;
      sum.moment += rule.rule == Rule::copy ? position : position * mass;
    }
    store_centre_sum(tables, launch.argument + k, sum);
  }
};

template <> struct Kernel<Stage::join_sums> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch &launch, int k)
  {
    const CentreNode node = tables.shared.node[launch.argument + k];
    CentreSum sum{};
    for (int child = node.begin; child < node.end; ++child) {
      const CentreSum part = tables.shared.node_sum[child];
      sum.mass += part.mass;
      sum.moment += part.moment + sum.stretch * part.mass;
      sum.stretch += part.stretch;
    }
    store_centre_sum(tables, launch.argument + k, sum);
  }
};

// Once the ranks have added up their totals.
template <> struct Kernel<Stage::place_shared> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch & /*launch*/, int shared)
  {
    const Rule rule = tables.shared.rule[shared].rule;
    if (rule == Rule::copy || rule == Rule::by_flags) place_shared(tables, shared);
  }
};

template <> struct Kernel<Stage::clear_shared> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch & /*launch*/, int shared)
  {
    tables.shared.gradient[shared] = {};
  }
};

template <> struct Kernel<Stage::spread_shared> {
  static GPUCOORD_INLINE void run(const SiteTables &tables, const Launch & /*launch*/, int k)
  {
    if (tables.has_failed()) return;
    const SharedTables &shared = tables.shared;
    const int atom = shared.atom[k];
    Vec3d gradient{};
    for (int entry = shared.first_share[k]; entry < shared.first_share[k + 1]; ++entry) {
      const int body = shared.share[entry];
      const SharedRule rule = shared.rule[body];
      const double mass = weight_of(tables, rule, atom);
      Vec3d of_body = shared.gradient[body];
      if (rule.outer >= 0) {
        const double weight = shared.rule[rule.outer].equal_weights ? 1 : shared.total[body].key;
        of_body = shared.gradient[rule.outer] * (weight / shared.total[rule.outer].key);
      }
      gradient += of_body * (rule.rule == Rule::copy ? 1 : mass / shared.total[body].key);
    }
    tables.add_gradient(atom, gradient);
  }
};

} // namespace gpucoord
