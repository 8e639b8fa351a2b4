#include "core/failure.h"

#include <atomic>
#include <iomanip>
#include <sstream>
#include <utility>

namespace gpucoord {
namespace {

std::atomic<long> passes_left{-1};
std::atomic<long> allocations_made{0};
std::atomic<long> allocations_live{0};

} // namespace

Failure non_numeric_coordinate()
{
  return Failure{"an atom has a non-numeric coordinate: the simulation is unstable"};
}

std::string format_number(double value)
{
  std::ostringstream text;
  text << value;
  return text.str();
}

std::string setting(const char *keyword, double value)
{
  return std::string(" ") + keyword + " " + format_number(value);
}

std::string format_bytes(double bytes)
{
  const char *unit = "bytes";
  for (const char *larger : {"kB", "MB", "GB", "TB"}) {
    if (bytes < 999.5) break;
    bytes /= 1000;
    unit = larger;
  }
  std::ostringstream text;
  text << std::setprecision(3) << bytes << ' ' << unit;
  return text.str();
}

void failure_point(const char *action)
{
  if (passes_left.load(std::memory_order_relaxed) < 0) return;
  if (passes_left-- == 0) throw Failure(std::string("injected failure in ") + action);
}

long inject_failure(long passes) { return passes_left.exchange(passes); }

void note_allocation()
{
  ++allocations_made;
  ++allocations_live;
}

void note_release() noexcept { --allocations_live; }

AllocationCounts allocation_counts() { return {allocations_made, allocations_live}; }

WorkCounts &work_counts()
{
  thread_local WorkCounts counts{};
  return counts;
}

void note_wait(std::size_t bytes_to_host)
{
  thread_local long launches_before = -1;
  WorkCounts &counts = work_counts();
  if (std::exchange(launches_before, counts.launches) != counts.launches) ++counts.waits;
  counts.bytes_to_host += static_cast<long>(bytes_to_host);
}

} // namespace gpucoord
