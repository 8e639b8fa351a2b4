// A loop over rows that adds up a value and a virial.
//
// Kokkos's own reduction leaves the order of additions open. Here each team adds up a share that
// depends only on the number of rows, and a stage adds the shares.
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

// Where there are too few rows to keep a GPU busy, several threads share one.
class RowPart {
public:
  static constexpr int scratch_bytes = 2 * widest_team * sizeof(double);

  GPUCOORD_INLINE RowPart(const Member &member, int threads)
      : sharers(threads), place(member.team_rank() % threads), member_(member),
        board_(static_cast<double *>(member.team_scratch(0).get_shmem(int{scratch_bytes})))
  {
  }

  // Over the row's threads. All threads of the team must make each call.
  [[nodiscard]] GPUCOORD_INLINE double total(double own_part) const
  {
    if (sharers == 1) return own_part;
    // Two boards take turns, so that one barrier is enough.
    turn_ = widest_team - turn_;
    double *parts = board_ + turn_ + member_.team_rank() - place;
    parts[place] = own_part;
    member_.team_barrier();
    double sum = parts[0];
    GPUCOORD_ROLLED
    for (int k = 1; k < sharers; ++k) sum += parts[k];
    return sum;
  }

  // For a copy, whose turn the original doesn't know.
  GPUCOORD_INLINE void leave_boards() const
  {
    if (sharers > 1) member_.team_barrier();
  }

  int sharers;
  int place;
  int row = 0;
  bool exists = false; // Otherwise `row` is the last one, and must be left alone.

private:
  const Member &member_;
  double *board_;
  mutable int turn_ = 0;
};

template <class Row> struct SumShare {
  Row visit;
  int rows;
  int share;
  int sharers;
  SumTargets targets;
  double *parts;

  [[nodiscard]] std::size_t team_shmem_size(int /*team_size*/) const
  {
    return RowPart::scratch_bytes;
  }

  GPUCOORD_INLINE void operator()(const Member &member) const
  {
    const Team team(member);
    const int end = lesser((member.league_rank() + 1) * share, rows);
    RowPart part(member, sharers);
    ValueAndVirial own{};
    for (int first = member.league_rank() * share; first < end;
         first += member.team_size() / sharers) {
      part.row = lesser(first + team.lane / sharers, end - 1);
      part.exists = first + team.lane / sharers < end;
      visit(part, own);
    }

    GPUCOORD_UNROLL
    for (int k = 0; k < SumTargets::count; ++k) {
      if (targets[k] == nullptr) continue;
      const double sum = team.sum(k == 0 ? own.value : own.virial[k - 1]);
      if (team.lane == 0) parts[k * member.league_size() + member.league_rank()] = sum;
    }
  }
};

// A team for each of the sums.
struct AddShares {
  static constexpr Kernel kernel = Kernel{"add shares"}.in_teams();
  static constexpr int batch = 8; // A GPU waits for so many reads together.

  const double *parts;
  int shares;
  SumTargets targets;

  template <class Tables, class Team>
  GPUCOORD_INLINE void run(const Tables & /*tables*/, int number, const Team &team) const
  {
    double *target = targets[number];
    if (target == nullptr) return;
    const double *own_parts = parts + std::ptrdiff_t{number} * shares;
    double sum = 0;
    for (int first = team.lane * batch; first < shares; first += Team::size * batch) {
      double part[batch];
      GPUCOORD_UNROLL
      for (int k = 0; k < batch; ++k) part[k] = first + k < shares ? own_parts[first + k] : 0;
      GPUCOORD_UNROLL
      for (const double one : part) sum += one;
    }
    sum = team.sum(sum);
    if (team.lane == 0) *target = targets.accumulates ? *target + sum : sum;
  }
};

class RowSums {
public:
  RowSums(Backend &backend, int team_size)
      : processor(backend.processor()), backend_(backend), team_size_(team_size), parts_(backend)
  {
  }

  // Calls visit(part, sums), which adds a RowPart's share to a ValueAndVirial.
  template <int resident_teams, class Row>
  void add_up(const char *name, int rows, int wanted_sharers, const SumTargets &targets,
              const Row &visit)
  {
    const int sharers = lesser(wanted_sharers, team_size_);
    // Several shares for each team that runs at once even out the dense and the empty ones.
    constexpr int turns = 8;
    const int span = processor.least_span / sharers;
    const int spans = ceil_div(greater(rows, 1), span);
    const int spans_each = ceil_div(spans, turns * processor.teams);
    const int shares = ceil_div(spans, spans_each);
    double *parts = parts_.reserve(std::size_t{SumTargets::count} * shares);

    for_each_team<resident_teams>(
        name, shares, team_size_,
        SumShare<Row>{visit, rows, spans_each * span, sharers, targets, parts});
    if (targets.value != nullptr || targets.virial != nullptr)
      backend_.enqueue(AddShares{parts, shares, targets},
                       targets.virial != nullptr ? SumTargets::count : 1);
  }

  const Processor &processor;

private:
  Backend &backend_;
  int team_size_;
  Buffer<double> parts_;
};

} // namespace gpucoord::kokkos
