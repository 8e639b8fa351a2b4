// The passes over bonds, for any evaluator and any backend. A backend supplies the `Rows` that go
// through them together, one in each lane of its number type V:
//
//   Slots own                     the rows
//   static V gather(data, slots)
//   void for_each_bond(use)       use(separation, slots, is_listed), with zeros in an idle lane
//   V total(own_part)             over the threads that share a row's bonds
//   void for_each_row(use)        use(lane, slot) for the rows that are this rank's
#pragma once

#include "kernels/bond_pass.h"

namespace gpucoord {

template <class Evaluator, class Rows, bool has_elementary_switch = false> class BondLoop {
public:
  using V = typename Rows::V;
  using Slots = typename Rows::Slots;

  GPUCOORD_INLINE BondLoop(const BondPass &pass, const Evaluator &evaluator, const Rows &rows)
      : pass_(pass), evaluator_(evaluator), rows_(rows)
  {
  }

  template <BondRole role> GPUCOORD_INLINE void run(V (&virial)[virial_size]) const
  {
    if constexpr (role == BondRole::sums) add_up();
    if constexpr (role == BondRole::site_adjoints)
      rows_.for_each_row([&](int /*lane*/, int slot) GPUCOORD_LAMBDA { site_backward(slot); });
    if constexpr (role == BondRole::as_site) backward_as_site(virial);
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

  [[nodiscard]] GPUCOORD_INLINE Vec3<V> total_of(const Vec3<V> &own_part) const
  {
    return {rows_.total(own_part.x), rows_.total(own_part.y), rows_.total(own_part.z)};
  }

  [[nodiscard]] GPUCOORD_INLINE std::ptrdiff_t of_row(int column, int slot) const
  {
    return std::ptrdiff_t{column} * pass_.row_count + slot;
  }

  static GPUCOORD_INLINE V gather(const double *data, int column, int count, const Slots &slots)
  {
    if (data == nullptr) return splat<V>(1);
    return Rows::gather(data + std::ptrdiff_t{column} * count, slots);
  }

  GPUCOORD_INLINE void gather_input(int count, const Slots &slots, V (&input)[input_capacity]) const
  {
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

  [[nodiscard]] GPUCOORD_INLINE SwitchedBond<V> switched(const Vec3<V> &separation,
                                                         Mask is_listed) const
  {
    return pass_.function.template at<has_elementary_switch>(
        separation, is_listed, Evaluator::needs_direction || pass_.needs_direction);
  }

  [[nodiscard]] GPUCOORD_INLINE Bond<V> bond_of(const Vec3<V> &separation, const SwitchedBond<V> &s,
                                                const V *input, const V *own_input) const
  {
    return {separation, s.inverse_length, s.exists, input,
            own_input,  pass_.table,      s.value,  s.gradient};
  }

  static GPUCOORD_INLINE V share_of(const SwitchedBond<V> &s)
  {
    return s.template for_share<Evaluator>().value;
  }

  // Adds the adjoints of the count and the sums of some sites, the latter times a sign.
  GPUCOORD_INLINE void add_adjoints(int count, const Slots &slots, double sign, V &by_count,
                                    V (&by_sum)[capacity]) const
  {
    const double *column = pass_.sums.adjoint;
    by_count += Rows::gather(column, slots);
    for_each([&](int k)
                 GPUCOORD_LAMBDA { by_sum[k] += sign * Rows::gather(column += count, slots); });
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
    rows_.for_each_bond([&](const Vec3<V> &separation, const Slots &other, Mask is_listed)
                            GPUCOORD_LAMBDA {
                              const SwitchedBond<V> s = switched(separation, is_listed);
                              const V share = share_of(s) * gather(pass_.weight.data, 0, 0, other);
                              gather_input(pass_.column_count, other, input);
                              count += share;
                              evaluator_.add(bond_of(separation, s, input, own_input), share, sum);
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
      adjoint[k] = pass_.sums.adjoint[of_row(k, slot)];
    });
    load_own_input(slot, input);
    evaluator_.backward({own[0], own + 1, input}, pass_.value.data[slot],
                        {pass_.value.adjoint[slot], adjoint[0], adjoint + 1, by_input});
    for_each_column([&](int k)
                        GPUCOORD_LAMBDA { pass_.sums.adjoint[of_row(k, slot)] = adjoint[k]; });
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

  GPUCOORD_INLINE void add_gradient(int lane, int slot, const Vec3<V> &gradient) const
  {
    pass_.gradient[slot] += {Lanes<V>::get(gradient.x, lane), Lanes<V>::get(gradient.y, lane),
                             Lanes<V>::get(gradient.z, lane)};
  }

  // What the rows gather as the neighbours of other sites.
  struct AsNeighbor {
    V input[input_capacity]{};
    V by_input[input_capacity]{};
    Projection<V> total{};
  };

  // The separation is from that site to the row.
  GPUCOORD_INLINE void meet_site(const Slots &site, const Vec3<V> &separation,
                                 const SwitchedBond<V> &s, AsNeighbor &own) const
  {
    V by_count{};
    V by_sum[capacity];
    V site_input[input_capacity]{};
    clear(by_sum);
    add_adjoints(pass_.column_count, site, 1, by_count, by_sum);
    gather_own_input(pass_.column_count, site, site_input);
    const Bond<V> bond = bond_of(separation, s, own.input, site_input);
    const Projection<V> one = worth(bond, s, by_count, by_sum);
    own.total.value += one.value;
    own.total.gradient += one.gradient;
    if constexpr (Evaluator::input_capacity > 0)
      evaluator_.add_input_adjoints(bond, share_of(s), by_sum, own.by_input);
  }

  GPUCOORD_INLINE void add_results(AsNeighbor &own) const
  {
    const Projection<V> total{rows_.total(own.total.value), total_of(own.total.gradient)};
    for_each_input([&](int k) GPUCOORD_LAMBDA { own.by_input[k] = rows_.total(own.by_input[k]); });
    const V weight = gather(pass_.weight.data, 0, 0, rows_.own);
    rows_.for_each_row([&](int lane, int slot) GPUCOORD_LAMBDA {
      add_gradient(lane, slot, total.gradient * weight);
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
    add_adjoints(pass_.row_count, rows_.own, 1, own_by_count, own_by_sum);
    gather_own_input(pass_.row_count, rows_.own, own_input);
    const bool by_parity = Evaluator::input_capacity == 0 && pass_.folds;
    const bool in_both_roles = folds_with_inputs<Evaluator> && pass_.folds;
    [[maybe_unused]] AsNeighbor as_neighbor;
    if (in_both_roles) gather_input(pass_.row_count, rows_.own, as_neighbor.input);
    Vec3<V> gradient{};
    rows_.for_each_bond(
        [&](const Vec3<V> &separation, const Slots &other, Mask is_listed) GPUCOORD_LAMBDA {
          V by_count = own_by_count;
          V by_sum[capacity];
          clear(by_sum);
          for_each([&](int k) GPUCOORD_LAMBDA { by_sum[k] = own_by_sum[k]; });
          if (by_parity)
            add_adjoints(pass_.column_count, other, evaluator_.parity(), by_count, by_sum);
          gather_input(pass_.column_count, other, input);
          const SwitchedBond<V> s = switched(separation, is_listed);
          const Bond<V> bond = bond_of(separation, s, input, own_input);
          const V weight = gather(pass_.weight.data, 0, 0, other);
          const Vec3<V> g = worth(bond, s, by_count, by_sum).gradient * weight;
          gradient -= g;
          if (pass_.virial != nullptr)
            add_to_virial(separation * splat<V>(by_parity ? 0.5 : 1), g, virial);
          if constexpr (Evaluator::reads_own_input)
            evaluator_.add_own_adjoints(bond, share_of(s) * weight, by_sum, by_own_input);
          if constexpr (folds_with_inputs<Evaluator>)
            if (in_both_roles)
              meet_site(other, separation * splat<V>(-1), s.reversed(), as_neighbor);
        });
    if constexpr (folds_with_inputs<Evaluator>)
      if (in_both_roles) add_results(as_neighbor);
    gradient = total_of(gradient);
    if constexpr (Evaluator::reads_own_input)
      for_each_input([&](int k)
                         GPUCOORD_LAMBDA { by_own_input[k] = rows_.total(by_own_input[k]); });
    rows_.for_each_row([&](int lane, int slot) GPUCOORD_LAMBDA {
      add_gradient(lane, slot, gradient);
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
    rows_.for_each_bond([&](const Vec3<V> &to_site, const Slots &site, Mask is_listed)
                            GPUCOORD_LAMBDA {
                              const Vec3<V> separation = to_site * splat<V>(-1);
                              meet_site(site, separation, switched(separation, is_listed), own);
                            });
    add_results(own);
  }

  const BondPass &pass_;
  const Evaluator &evaluator_;
  const Rows &rows_;
};

GPUCOORD_INLINE bool is_idle(const SiteTables &tables, const BondPass &pass)
{
  return tables.has_failed() || (pass.role != BondRole::sums && *pass.engaged == 0);
}

} // namespace gpucoord
