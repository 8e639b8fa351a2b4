// A loop over rows that adds up a value and a virial.
//
// Kokkos's own reduction leaves the order of additions open. Here each team adds up a share that
// depends only on the number of rows, and a second launch adds the shares.
#pragma once

#include "core/pair_term.h"
#include "device/kokkos/launch.h"

namespace gpucoord::kokkos {

struct ValueAndVirial {
  double value;
  double virial[virial_size];
};

// Where the sums go. Either may be null.
struct SumTargets {
  static constexpr int count = 1 + virial_size;

  double *value;
  double *virial;
  bool accumulates;

  [[nodiscard]] GPUCOORD_INLINE double *operator[](int k) const
  {
    return k == 0 ? value : virial != nullptr ? virial + (k - 1) : nullptr;
  }
};

template <class Row> struct SumShare {
  Row visit;
  int rows;
  int share;
  SumTargets targets;
  double *parts;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const Team team(member);
    const int first = member.league_rank() * share;
    ValueAndVirial own{};
    for (int row = first + team.lane; row < lesser(first + share, rows); row += member.team_size())
      visit(row, own);
    GPUCOORD_UNROLL
    for (int k = 0; k < SumTargets::count; ++k) {
      if (targets[k] == nullptr) continue;
      const double part = team.sum(k == 0 ? own.value : own.virial[k - 1]);
      if (team.lane == 0) parts[k * member.league_size() + member.league_rank()] = part;
    }
  }
};

// A team for each of the sums.
struct AddShares {
  const double *parts;
  int shares;
  SumTargets targets;

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const Team team(member);
    double *target = targets[member.league_rank()];
    if (target == nullptr) return;
    double sum = 0;
    for (int k = team.lane; k < shares; k += member.team_size())
      sum += parts[member.league_rank() * shares + k];
    sum = team.sum(sum);
    if (team.lane == 0) *target = targets.accumulates ? *target + sum : sum;
  }
};

class RowSums {
public:
  RowSums(Backend &backend, int team_size)
      : processor_(backend.processor()), team_size_(team_size), parts_(backend)
  {
  }

  // Calls visit(row, sums), which adds the row's part to a ValueAndVirial.
  template <int resident_teams = 0, class Row>
  void add_up(const char *name, int rows, const SumTargets &targets, const Row &visit)
  {
    // Several shares for each team that runs at once even out the dense and the empty ones.
    constexpr int turns = 8;
    const int spans = ceil_div(greater(rows, 1), processor_.least_span);
    const int spans_each = ceil_div(spans, turns * processor_.teams);
    const int shares = ceil_div(spans, spans_each);
    double *parts = parts_.reserve(std::size_t{SumTargets::count} * shares);
    for_each_team<resident_teams>(
        name, shares, team_size_,
        SumShare<Row>{visit, rows, spans_each * processor_.least_span, targets, parts});
    if (targets.value != nullptr || targets.virial != nullptr)
      for_each_team(name, SumTargets::count, team_size_, AddShares{parts, shares, targets});
  }

private:
  const Processor &processor_;
  int team_size_;
  Buffer<double> parts_;
};

} // namespace gpucoord::kokkos
