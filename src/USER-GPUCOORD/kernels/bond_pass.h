// One pass over the bonds of a set of sites, as a backend is asked for it.
//
// Every site gathers, and none scatters, so the bits of a result don't depend on the order of the
// threads. On the way back a site therefore meets each bond twice: as the site whose sums it is in,
// and as a neighbour. Where the sites are their own neighbours, one pass can do both.
#pragma once

#include "kernels/bond_evaluator.h"
#include "kernels/neighbor_cursor.h"
#include "kernels/site_records.h"
#include "kernels/tally.h"

namespace gpucoord {

enum class BondRole : std::uint8_t {
  sums,          // Forward.
  site_adjoints, // From the adjoints of a site's value and vector to those of its sums. Meets no
                 // bond.
  as_site,       // Its gradient through its own sums.
  as_neighbor    // Through those of others. The rows are the neighbours here.
};

template <class V> struct SwitchedBond {
  Vec3<V> separation;
  V inverse_length;
  decltype(V{} < V{}) exists;
  V value;
  Vec3<V> gradient;

  [[nodiscard]] GPUCOORD_INLINE SwitchedBond reversed() const
  {
    return {separation * splat<V>(-1), inverse_length, exists, value, gradient * splat<V>(-1)};
  }

  // What a share takes of it.
  template <class Evaluator> [[nodiscard]] GPUCOORD_INLINE Projection<V> for_share() const
  {
    if constexpr (Evaluator::reads_switch)
      return {exists ? splat<V>(1) : V{}, Vec3<V>{}};
    else
      return {value, gradient};
  }
};

// The switching function. It is chosen for each bond, to spare each evaluator more kernels.
class BondSwitch {
public:
  BondSwitch() = default;

  explicit BondSwitch(const Switch &function)
      : is_elementary(function.shape.is_elementary()), general_(function, 1)
  {
    with_form<double>(function, 1, [&](const auto &form) {
      using Form = std::decay_t<decltype(form)>;
      is_even_ = !std::is_same_v<Form, GeneralForm<double>> && !takes_several_pairs<Form>;
    });
    if (is_even_) even_ = {function, 1};
  }

  template <bool elementary, class V, class Mask>
  GPUCOORD_INLINE SwitchedBond<V> at(const Vec3<V> &separation, Mask is_listed,
                                     bool needs_direction) const
  {
    const V length2 = norm2(separation);
    const Mask has_direction = length2 > splat<V>(1e-200);
    const Mask exists = needs_direction ? has_direction : is_listed;
    const V inverse_length = Lanes<V>::inverse_sqrt(has_direction ? length2 : splat<V>(1));
    const auto in_form = [&](const auto &form) GPUCOORD_LAMBDA {
      const PairTerm<V> term = pair_term(form, separation, exists);
      return SwitchedBond<V>{separation, inverse_length, term.inside,
                             term.value * form.scales.value,
                             term.gradient() * as<V>(form.scales.gradient)};
    };
    using Form = std::conditional_t<elementary, ElementaryForm, GeneralForm<double>>;
    return is_even_ ? in_form(even_) : in_form(static_cast<const Form &>(general_));
  }

  bool is_elementary = false;

private:
  bool is_even_ = false;
  EvenRationalForm<double, 0> even_{};
  ElementaryForm general_{};
};

// Of a GPU's threads on one row. A first shell has about twelve bonds, so more would idle.
constexpr int most_bond_sharers = 8;

// On a GPU, a step's first pass notes each thread's bonds, which spares the later ones the masks
// and the skin. Those are nearly half of a pass.
struct KeptBonds {
  static constexpr int room = 32; // For each thread. One with more finds them again.

  ListedNeighbor *entry = nullptr; // Null if none are kept.
  int *length = nullptr;
  std::ptrdiff_t threads = 0;
  bool are_there = false;

  [[nodiscard]] GPUCOORD_INLINE bool are_wanted() const { return entry != nullptr && !are_there; }
  [[nodiscard]] GPUCOORD_INLINE ListedNeighbor &at(int thread, int k) const
  {
    return entry[k * threads + thread];
  }
};

// Where a pair of one set is taken once, its ends take turns, so that all rows have equal work.
GPUCOORD_INLINE bool takes_pair(int row, int column)
{
  return (column < row) == (((column ^ row) & 1) == 0);
}

struct BondPass {
  BondRole role = BondRole::sums;
  Neighbors neighbors{};
  int row_count = 0;
  int column_count = 0;
  BondSwitch function;
  bool needs_direction = true;
  const double *table = nullptr;

  // The count is their first column. Their adjoints are null unless other nodes read them.
  Numbers sums;
  Numbers value;
  Numbers own_input;
  Numbers input; // The neighbours', as is the next.
  Numbers weight;
  void *adjoint_records = nullptr; // Of the count and the sums.
  void *input_records = nullptr;

  bool starts = true; // The sums, as the first of their shells.
  bool finishes = true;
  bool folds = false;              // Takes the role of the neighbour along with that of the site.
  const double *engaged = nullptr; // If this points to a zero, there is no way back.
  Vec3d *gradient = nullptr;       // By row.
  double *virial = nullptr;        // Is added to, unless it is null.
  Tallies tallies;                 // Are added to as well.
  int sharers = 1;                 // Of a GPU's threads on one row. It is a power of two.
  KeptBonds kept;
  // If so, a backend may leave out the pairs that aren't a row's to take.
  bool has_each_pair_once = false;
};

// Without inputs, an evaluator folds the two roles by its parity. These do so by meeting each bond
// in both. The others would run out of registers.
template <class Evaluator>
constexpr bool folds_with_inputs = Evaluator::input_capacity > 0 && !Evaluator::reads_own_input;

template <BondRole role, class Evaluator>
constexpr bool keeps_tallies = role == BondRole::sums && std::is_base_of_v<WithOwnLoop, Evaluator>;

// Of a GPU's blocks of 64 threads. Sums and inputs stay in registers, two for each. Eight blocks
// leave a thread 128, and four 255.
template <class Evaluator>
constexpr int resident_bond_blocks =
    Evaluator::capacity > most_unrolled || std::is_same_v<typename Evaluator::Real, float> ||
            Evaluator::capacity + Evaluator::input_capacity <= 13
        ? 8
    : Evaluator::capacity + Evaluator::input_capacity <= 26 ? 6
                                                            : 4;

// An evaluator of any type.
struct AnyBondEvaluator {
  const char *name;
  std::uint32_t id;
  const void *evaluator;
};

struct BondWork {
  static constexpr Kernel kernel{"bonds", Role::loop};

  BondPass pass;
  AnyBondEvaluator evaluator;
};

// A backend compiles a kernel for each evaluator and each role. Calls use() with the two, the
// second as a compile-time constant.
template <class Evaluators, class Use>
GPUCOORD_HOST_INLINE void with_bond_kernel(const BondWork &work, const Use &use)
{
  using R = BondRole;
  dispatch(Evaluators{}, work.evaluator.name, work.evaluator.id, [&](auto type) {
    const auto &evaluator =
        *static_cast<const typename decltype(type)::Is *>(work.evaluator.evaluator);
    switch (work.pass.role) {
      case R::sums: return use(evaluator, std::integral_constant<R, R::sums>{});
      case R::site_adjoints: return use(evaluator, std::integral_constant<R, R::site_adjoints>{});
      case R::as_site: return use(evaluator, std::integral_constant<R, R::as_site>{});
      case R::as_neighbor: return use(evaluator, std::integral_constant<R, R::as_neighbor>{});
    }
  });
}

} // namespace gpucoord
