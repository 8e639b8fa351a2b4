// One pass over the bonds of a set of sites, as a backend is asked for it.
//
// Every site gathers, and none scatters, so the bits of a result don't depend on the order of the
// threads. On the way back a site therefore meets each bond twice: as the site whose sums it is in,
// and as a neighbour. Where the evaluator has a parity, one pass does both.
#pragma once

#include "colvar/order/quantity.h"
#include "colvar/order/site_numbers.h"
#include "neighbor/neighbor_cursor.h"

namespace gpucoord {

enum class BondRole : std::uint8_t {
  sums,       // Forward.
  pull_back,  // From the slopes of a site's value and vector to those of its sums. Meets no bond.
  as_site,    // Its gradient through its own sums.
  as_neighbor // Through those of others. The rows are the neighbours here.
};

struct BondPass {
  BondRole role;
  Neighbors neighbors;
  int row_count;
  int column_count;
  GeneralForm<double> function;
  const double *table;

  Numbers sums; // The count is their first column.
  Numbers value;
  Numbers own_input;
  Numbers input; // The neighbours', as is the next.
  Numbers weight;

  bool starts; // The sums, as the first of their shells.
  bool finishes;
  bool folds; // Takes the role of the neighbour along with that of the site.
  bool wants_virial;
  Vec3d *gradient; // By row.
  OrderTotals *totals;
};

struct BondWork {
  BondPass pass;
  const BondEvaluator &evaluator;
};

// A backend compiles a kernel for each evaluator and each role. Calls use() with the two, the
// second as a compile-time constant.
template <class Use>
GPUCOORD_HOST_INLINE void with_bond_kernel(const BondWork &work, const Use &use)
{
  std::visit(
      [&](const auto &evaluator) {
        using Role = BondRole;
        switch (work.pass.role) {
          case Role::sums: use(evaluator, std::integral_constant<Role, Role::sums>{}); break;
          case Role::pull_back:
            use(evaluator, std::integral_constant<Role, Role::pull_back>{});
            break;
          case Role::as_site: use(evaluator, std::integral_constant<Role, Role::as_site>{}); break;
          case Role::as_neighbor:
            use(evaluator, std::integral_constant<Role, Role::as_neighbor>{});
            break;
        }
      },
      work.evaluator);
}

} // namespace gpucoord
