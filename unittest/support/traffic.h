// Counts what this process sends, through MPI's profiling interface.
#pragma once

namespace traffic {

// LAMMPS's own ghosts travel by other calls than those that `messages` counts.
struct Counts {
  double all_reduces = 0; // Gathers too.
  double reduced_bytes = 0;
  double exchanges = 0; // Rounds of messages that are waited for together.
  double messages = 0;
  double message_bytes = 0;

  Counts operator-(const Counts &other) const
  {
    return {all_reduces - other.all_reduces, reduced_bytes - other.reduced_bytes,
            exchanges - other.exchanges, messages - other.messages,
            message_bytes - other.message_bytes};
  }
};

Counts so_far();

template <class Work> Counts of(const Work &work)
{
  const Counts before = so_far();
  work();
  return so_far() - before;
}

} // namespace traffic
