// The passes over bonds, for any evaluator and any backend. A backend supplies the `Rows` that go
// through them together, one in each lane of its number type V:
//
//   Slots own                     the rows
//   static V gather(data, slots)
//   static int slot_in(slots, lane)
//   static void read<capacity>(records, slots, use)   use(k, number k of their records)
//   void for_each_bond(use)       use(separation, slots, is_listed), with zeros in an idle lane
//   V total(own_part)             over the threads that share a row's bonds
//   void for_each_row(use)        use(lane, slot) for the rows that are this rank's
#pragma once

#include "kernels/bond_pass.h"

namespace gpucoord {

// What `Rows` need where a thread has one row.
struct OneLane {
  using V = double;
  using Slots = int;

  static GPUCOORD_INLINE double gather(const double *data, int slot) { return data[slot]; }
  static GPUCOORD_INLINE int slot_in(int slot, int /*lane*/) { return slot; }

  template <int capacity, class Real, class Use>
  static GPUCOORD_INLINE void read(const SiteRecords<Real> &records, int slot, const Use &use)
  {
    records.template read<capacity>(slot, use);
  }
};

template <class Rows, class V>
GPUCOORD_INLINE Vec3<V> total_of(const Rows &rows, const Vec3<V> &own_part)
{
  return {rows.total(own_part.x), rows.total(own_part.y), rows.total(own_part.z)};
}

template <class V> GPUCOORD_INLINE Vec3d in_lane(const Vec3<V> &a, int lane)
{
  return {Lanes<V>::get(a.x, lane), Lanes<V>::get(a.y, lane), Lanes<V>::get(a.z, lane)};
}

template <class Evaluator, class Rows, bool has_elementary_switch> class BondLoop {
public:
  using Real = typename Evaluator::Real;
  // Separations and the switching function are always in double, so the bonds are the same in any
  // precision.
  using Wide = typename Rows::V;
  using V = std::conditional_t<std::is_same_v<Real, double>, Wide, Real>;
  using Slots = typename Rows::Slots;

  GPUCOORD_INLINE BondLoop(const BondPass &pass, const Evaluator &evaluator, const Rows &rows)
      : pass_(pass), evaluator_(evaluator), rows_(rows)
  {
  }

  template <BondRole role> GPUCOORD_INLINE void run(Wide (&virial)[virial_size]) const
  {
    if constexpr (role == BondRole::sums) add_up();
    if constexpr (role == BondRole::site_adjoints)
      rows_.for_each_row([&](int /*lane*/, int slot) GPUCOORD_LAMBDA { site_backward(slot); });
    if constexpr (role == BondRole::as_site && std::is_same_v<V, Wide>) {
      backward_as_site(virial);
    } else if constexpr (role == BondRole::as_site) {
      V of_row[virial_size]{};
      backward_as_site(of_row);
      for (int k = 0; k < virial_size; ++k) virial[k] += of_row[k];
    }
    if constexpr (role == BondRole::as_neighbor) backward_as_neighbor();
  }

private:
  static constexpr int capacity = Evaluator::capacity;
  static constexpr int input_capacity =
      Evaluator::input_capacity > 0 ? Evaluator::input_capacity : 1;
  using Mask = decltype(V{} < V{});

  template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
  {
    for_each_sum<capacity>(evaluator_.width(), use);
  }

  template <class Use> GPUCOORD_INLINE void for_each_input(const Use &use) const
  {
    for_each_sum<Evaluator::input_capacity>(evaluator_.input_width(), use);
  }

  // The count, and then the sums.
  template <class Use> GPUCOORD_INLINE void for_each_column(const Use &use) const
  {
    for_each_sum<1 + capacity>(1 + evaluator_.width(), use);
  }

  // Clearing a long array whole would cost more than its few sums.
  template <class T, int size> GPUCOORD_INLINE void clear(T (&sum)[size]) const
  {
    for (int k = 0; k <= size - capacity; ++k) sum[k] = T{}; // Compilers can't tell the width.
    for_each_sum<size>(size <= most_unrolled ? size : size - capacity + evaluator_.width(),
                       [&](int k) GPUCOORD_LAMBDA { sum[k] = T{}; });
  }

  [[nodiscard]] GPUCOORD_INLINE std::ptrdiff_t of_row(int column, int slot) const
  {
    return std::ptrdiff_t{column} * pass_.row_count + slot;
  }

  static GPUCOORD_INLINE V gather(const double *data, int column, int count, const Slots &slots)
  {
    if (data == nullptr) return splat<V>(1);
    return static_cast<V>(Rows::gather(data + std::ptrdiff_t{column} * count, slots));
  }

  static GPUCOORD_INLINE Vec3<V> narrowed(const Vec3<Wide> &a)
  {
    return {static_cast<V>(a.x), static_cast<V>(a.y), static_cast<V>(a.z)};
  }

  GPUCOORD_INLINE void gather_input(int count, const Slots &slots, V (&input)[input_capacity]) const
  {
    if constexpr (Evaluator::reads_input_records)
      Rows::template read<input_capacity>(
          SiteRecords<Real>{pass_.input_records, evaluator_.input_width()}, slots,
          [&](int k, V number) GPUCOORD_LAMBDA { input[k] = number; });
    else
      for_each_input([&](int k)
                         GPUCOORD_LAMBDA { input[k] = gather(pass_.input.data, k, count, slots); });
  }

  // Of the sites whose sums the bonds are in.
  GPUCOORD_INLINE void gather_own_input(int count, const Slots &slots,
                                        V (&input)[input_capacity]) const
  {
    if constexpr (Evaluator::reads_own_input)
      for_each_input(
          [&](int k) GPUCOORD_LAMBDA { input[k] = gather(pass_.own_input.data, k, count, slots); });
  }

  [[nodiscard]] GPUCOORD_INLINE SwitchedBond<V> switched(const Vec3<Wide> &separation,
                                                         Mask is_listed) const
  {
    const SwitchedBond<Wide> s = pass_.function.template at<has_elementary_switch>(
        separation, is_listed, Evaluator::needs_direction || pass_.needs_direction);
    return {narrowed(separation), static_cast<V>(s.inverse_length), s.exists,
            static_cast<V>(s.value), narrowed(s.gradient)};
  }

  [[nodiscard]] GPUCOORD_INLINE Bond<V> bond_of(const SwitchedBond<V> &s, const V *input,
                                                const V *own_input) const
  {
    return {s.separation, s.inverse_length, s.exists, input,
            own_input,    pass_.table,      s.value,  s.gradient};
  }

  [[nodiscard]] GPUCOORD_INLINE SiteRecords<Real> adjoint_records() const
  {
    return {pass_.adjoint_records, 1 + evaluator_.width()};
  }

  static GPUCOORD_INLINE V share_of(const SwitchedBond<V> &s)
  {
    return s.template for_share<Evaluator>().value;
  }

  // Adds the adjoints of the count and the sums of some sites, the latter times a sign.
  GPUCOORD_INLINE void add_adjoints(const Slots &slots, int sign, V &by_count,
                                    V (&by_sum)[capacity]) const
  {
    Rows::template read<1 + capacity>(adjoint_records(), slots,
                                      [&](int k, V number) GPUCOORD_LAMBDA {
                                        if (k == 0)
                                          by_count += number;
                                        else
                                          by_sum[k - 1] += static_cast<Real>(sign) * number;
                                      });
  }

  GPUCOORD_INLINE void load_own_input(int slot, double (&input)[input_capacity]) const
  {
    for_each_input([&](int k) GPUCOORD_LAMBDA { input[k] = pass_.own_input[of_row(k, slot)]; });
  }

  // All are read before the first is written, so that a GPU waits for them together.
  template <class Amount>
  GPUCOORD_INLINE void add_input_adjoints(const Numbers &input, int slot,
                                          const Amount &amount) const
  {
    if (input.adjoint == nullptr) return;
    double sum[input_capacity]{};
    for_each_input([&](int k)
                       GPUCOORD_LAMBDA { sum[k] = input.adjoint[of_row(k, slot)] + amount(k); });
    for_each_input([&](int k) GPUCOORD_LAMBDA { input.adjoint[of_row(k, slot)] = sum[k]; });
  }

  GPUCOORD_INLINE void add_up() const
  {
    V count{};
    V sum[capacity];
    V input[input_capacity]{};
    V own_input[input_capacity]{};
    gather_own_input(pass_.row_count, rows_.own, own_input);
    clear(sum);
    rows_.for_each_bond([&](const Vec3<Wide> &separation, const Slots &other, Mask is_listed)
                            GPUCOORD_LAMBDA {
                              const SwitchedBond<V> s = switched(separation, is_listed);
                              const V share = share_of(s) * gather(pass_.weight.data, 0, 0, other);
                              gather_input(pass_.column_count, other, input);
                              count += share;
                              evaluator_.add(bond_of(s, input, own_input), share, sum);
                            });
    count = rows_.total(count);
    for_each([&](int k) GPUCOORD_LAMBDA { sum[k] = rows_.total(sum[k]); });
    rows_.for_each_row([&](int lane, int slot) GPUCOORD_LAMBDA {
      double own[1 + capacity];
      clear(own);
      own[0] = Lanes<V>::get(count, lane);
      for_each([&](int k) GPUCOORD_LAMBDA { own[1 + k] = Lanes<V>::get(sum[k], lane); });
      store(slot, own);
    });
  }

  GPUCOORD_INLINE void store(int slot, double (&own)[1 + capacity]) const
  {
    if (!pass_.starts)
      for_each_column([&](int k) GPUCOORD_LAMBDA { own[k] += pass_.sums.data[of_row(k, slot)]; });
    if (pass_.finishes) {
      double input[input_capacity]{};
      load_own_input(slot, input);
      pass_.value.data[slot] = evaluator_.finish({own[0], own + 1, input});
    }
    for_each_column([&](int k) GPUCOORD_LAMBDA { pass_.sums.data[of_row(k, slot)] = own[k]; });
  }

  GPUCOORD_INLINE void site_backward(int slot) const
  {
    double own[1 + capacity];
    double adjoint[1 + capacity];
    clear(own);
    clear(adjoint);
    double input[input_capacity]{};
    double by_input[input_capacity]{};
    for_each_column([&](int k) GPUCOORD_LAMBDA {
      own[k] = pass_.sums.data[of_row(k, slot)];
      if (k > 0 && pass_.sums.adjoint != nullptr) adjoint[k] = pass_.sums.adjoint[of_row(k, slot)];
    });
    load_own_input(slot, input);
    evaluator_.backward({own[0], own + 1, input}, pass_.value.data[slot],
                        {pass_.value.adjoint[slot], adjoint[0], adjoint + 1, by_input});
    adjoint_records().write(slot, adjoint);
    add_input_adjoints(pass_.own_input, slot, [&](int k) GPUCOORD_LAMBDA { return by_input[k]; });
  }

  // What a bond adds to the bias for each unit of its neighbour's weight, to first order.
  GPUCOORD_INLINE Projection<V> worth(const Bond<V> &bond, const SwitchedBond<V> &s, V by_count,
                                      const V *by_sum) const
  {
    const Projection<V> p = evaluator_.project(bond, by_sum);
    const Projection<V> share = s.template for_share<Evaluator>();
    return {share.value * (by_count + p.value),
            share.gradient * (by_count + p.value) + p.gradient * share.value};
  }

  // What the rows gather as the neighbours of other sites.
  struct AsNeighbor {
    V input[input_capacity]{};
    V by_input[input_capacity]{};
    Projection<V> total{};
  };

  // The bond is from that site to the row.
  GPUCOORD_INLINE void meet_site(const Slots &site, const SwitchedBond<V> &s, AsNeighbor &own) const
  {
    V by_count{};
    V by_sum[capacity];
    V site_input[input_capacity]{};
    clear(by_sum);
    add_adjoints(site, 1, by_count, by_sum);
    gather_own_input(pass_.column_count, site, site_input);
    const Bond<V> bond = bond_of(s, own.input, site_input);
    const Projection<V> one = worth(bond, s, by_count, by_sum);
    own.total.value += one.value;
    own.total.gradient += one.gradient;
    if constexpr (Evaluator::input_capacity > 0)
      evaluator_.add_input_adjoints(bond, share_of(s), by_sum, own.by_input);
  }

  GPUCOORD_INLINE void add_results(AsNeighbor &own) const
  {
    const Projection<V> total{rows_.total(own.total.value), total_of(rows_, own.total.gradient)};
    for_each_input([&](int k) GPUCOORD_LAMBDA { own.by_input[k] = rows_.total(own.by_input[k]); });
    const V weight = gather(pass_.weight.data, 0, 0, rows_.own);
    rows_.for_each_row([&](int lane, int slot) GPUCOORD_LAMBDA {
      pass_.gradient[slot] += in_lane(total.gradient * weight, lane);
      pass_.weight.add_adjoint(slot, Lanes<V>::get(total.value, lane));
      add_input_adjoints(pass_.input, slot, [&](int k) GPUCOORD_LAMBDA {
        return Lanes<V>::get(own.by_input[k], lane) * Lanes<V>::get(weight, lane);
      });
    });
  }

  GPUCOORD_INLINE void backward_as_site(V (&virial)[virial_size]) const
  {
    V own_by_count{};
    V own_by_sum[capacity];
    V input[input_capacity]{};
    V own_input[input_capacity]{};
    V by_own_input[input_capacity]{};
    clear(own_by_sum);
    add_adjoints(rows_.own, 1, own_by_count, own_by_sum);
    gather_own_input(pass_.row_count, rows_.own, own_input);
    const bool by_parity = Evaluator::input_capacity == 0 && pass_.folds;
    const bool in_both_roles = folds_with_inputs<Evaluator> && pass_.folds;
    [[maybe_unused]] AsNeighbor as_neighbor;
    if (in_both_roles) gather_input(pass_.row_count, rows_.own, as_neighbor.input);
    Vec3<V> gradient{};
    rows_.for_each_bond(
        [&](const Vec3<Wide> &separation, const Slots &other, Mask is_listed) GPUCOORD_LAMBDA {
          V by_count = own_by_count;
          V by_sum[capacity];
          clear(by_sum);
          for_each([&](int k) GPUCOORD_LAMBDA { by_sum[k] = own_by_sum[k]; });
          if (by_parity) add_adjoints(other, evaluator_.parity(), by_count, by_sum);
          gather_input(pass_.column_count, other, input);
          const SwitchedBond<V> s = switched(separation, is_listed);
          const Bond<V> bond = bond_of(s, input, own_input);
          const V weight = gather(pass_.weight.data, 0, 0, other);
          const Vec3<V> g = worth(bond, s, by_count, by_sum).gradient * weight;
          gradient -= g;
          if (pass_.virial != nullptr)
            add_to_virial(s.separation * splat<V>(by_parity ? 0.5 : 1), g, virial);
          if constexpr (Evaluator::reads_own_input)
            evaluator_.add_own_adjoints(bond, share_of(s) * weight, by_sum, by_own_input);
          if constexpr (folds_with_inputs<Evaluator>)
            if (in_both_roles) meet_site(other, s.reversed(), as_neighbor);
        });
    if constexpr (folds_with_inputs<Evaluator>)
      if (in_both_roles) add_results(as_neighbor);
    gradient = total_of(rows_, gradient);
    if constexpr (Evaluator::reads_own_input)
      for_each_input([&](int k)
                         GPUCOORD_LAMBDA { by_own_input[k] = rows_.total(by_own_input[k]); });
    rows_.for_each_row([&](int lane, int slot) GPUCOORD_LAMBDA {
      pass_.gradient[slot] += in_lane(gradient, lane);
      if constexpr (Evaluator::reads_own_input)
        add_input_adjoints(pass_.own_input, slot, [&](int k) GPUCOORD_LAMBDA {
          return Lanes<V>::get(by_own_input[k], lane);
        });
    });
  }

  GPUCOORD_INLINE void backward_as_neighbor() const
  {
    AsNeighbor own;
    gather_input(pass_.row_count, rows_.own, own.input);
    rows_.for_each_bond([&](const Vec3<Wide> &to_site, const Slots &site, Mask is_listed)
                            GPUCOORD_LAMBDA {
                              meet_site(site, switched(to_site * splat<Wide>(-1), is_listed), own);
                            });
    add_results(own);
  }

  const BondPass &pass_;
  const Evaluator &evaluator_;
  const Rows &rows_;
};

// tally(bin, amount) adds to the pass's tallies.
template <BondRole role, bool has_elementary_switch, class Evaluator, class Rows, class AddTally>
GPUCOORD_INLINE void pass_over([[maybe_unused]] const SiteTables &tables, const BondPass &pass,
                               const Evaluator &evaluator, const Rows &rows,
                               [[maybe_unused]] const AddTally &tally,
                               typename Rows::V (&virial)[virial_size])
{
  if constexpr (std::is_base_of_v<WithOwnLoop, Evaluator>)
    evaluator.template run<role>(tables, pass, rows, tally, virial);
  else
    BondLoop<Evaluator, Rows, has_elementary_switch>(pass, evaluator, rows)
        .template run<role>(virial);
}

GPUCOORD_INLINE bool is_idle(const SiteTables &tables, const BondPass &pass)
{
  return tables.has_failed() || (pass.role != BondRole::sums && *pass.engaged == 0);
}

} // namespace gpucoord
