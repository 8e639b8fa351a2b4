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

template <class V> struct SwitchedBond {
  V inverse_length;
  V value;
  Vec3<V> gradient;
};

// The switching function. It is chosen for each bond, to spare each evaluator more kernels.
class BondSwitch {
public:
  BondSwitch() = default;

  explicit BondSwitch(const Switch &function) : general_(function, 1)
  {
    with_form<double>(function, 1, [&](const auto &form) {
      using Form = std::decay_t<decltype(form)>;
      is_even_ = !std::is_same_v<Form, GeneralForm<double>> && !takes_several_pairs<Form>;
    });
    if (is_even_) even_ = {function, 1};
  }

  // Two sites in one place have no direction, and so no bond.
  template <class V> GPUCOORD_INLINE SwitchedBond<V> operator()(const Vec3<V> &separation) const
  {
    const V length2 = norm2(separation);
    const auto is_bond = length2 > splat<V>(1e-200);
    const V inverse_length = Lanes<V>::inverse_sqrt(is_bond ? length2 : splat<V>(1));
    const auto in_form = [&](const auto &form) GPUCOORD_LAMBDA {
      const PairTerm<V> term = pair_term(form, separation, is_bond);
      return SwitchedBond<V>{inverse_length, term.value * form.scales.value,
                             term.gradient() * as<V>(form.scales.gradient)};
    };
    return is_even_ ? in_form(even_) : in_form(general_);
  }

private:
  bool is_even_ = false;
  EvenRationalForm<double, 0> even_{};
  GeneralForm<double> general_{};
};

struct BondPass {
  BondRole role;
  Neighbors neighbors;
  int row_count;
  int column_count;
  BondSwitch function;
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
template <std::size_t candidate = 0, class Use>
GPUCOORD_HOST_INLINE void with_bond_kernel(const BondWork &work, const Use &use)
{
  using Role = BondRole;
  if constexpr (candidate < std::variant_size_v<BondEvaluator>) {
    // Not by std::visit, whose exception would be shared among the instruction sets.
    const auto *evaluator = std::get_if<candidate>(&work.evaluator);
    if (evaluator == nullptr) return with_bond_kernel<candidate + 1>(work, use);
    switch (work.pass.role) {
      case Role::sums: return use(*evaluator, std::integral_constant<Role, Role::sums>{});
      case Role::pull_back: return use(*evaluator, std::integral_constant<Role, Role::pull_back>{});
      case Role::as_site: return use(*evaluator, std::integral_constant<Role, Role::as_site>{});
      case Role::as_neighbor:
        return use(*evaluator, std::integral_constant<Role, Role::as_neighbor>{});
    }
  }
}

} // namespace gpucoord
