#include "device/backend.h"

#include <algorithm>
#include <utility>

#include <unistd.h>

namespace gpucoord {
namespace {

double physical_memory()
{
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

} // namespace

void throw_unregistered(const char *name)
{
  throw Failure(std::string("the kernel '") + name + "' is in no list of this build");
}

void Backend::enqueue(const Launch &launch)
{
  if (launch.count == 0) return;
  failure_point("a stage");
  if (queued_ == longest_queue) flush();
  queue_[queued_++] = launch;
}

void Backend::flush()
{
  if (queued_ == 0) return;
  const int count = std::exchange(queued_, 0);
  failure_point("stages");
  ++work_counts().launches;
  do_stages(queue_, count);
}

void Backend::finish()
{
  flush();
  failure_point("waiting");
  note_wait();
  do_wait();
}

void Backend::await_mark()
{
  failure_point("waiting");
  note_wait();
  do_await_mark();
}

void Backend::abandon()
{
  queued_ = 0;
  do_wait();
}

void Backend::begin_launch(const char *name)
{
  flush();
  failure_point(name);
  ++work_counts().launches;
}

void *Backend::allocate(std::size_t bytes, bool mapped)
{
  failure_point("allocation");
  void *memory = do_allocate(bytes, mapped);
  note_allocation();
  bytes_ += bytes;
  return memory;
}

void Backend::release(void *memory, std::size_t bytes, bool mapped) noexcept
{
  do_release(memory, mapped);
  note_release();
  bytes_ -= bytes;
}

void Backend::clear(void *memory, std::size_t bytes)
{
  if (bytes == 0) return;
  begin_launch("clearing");
  do_clear(memory, bytes);
}

void Backend::upload(void *to, const void *from, std::size_t bytes)
{
  if (bytes == 0) return;
  begin_launch("copying");
  do_upload(to, from, bytes);
}

void Backend::download(void *to, const void *from, std::size_t bytes)
{
  if (bytes == 0) return;
  begin_launch("copying");
  note_wait(bytes);
  do_copy(to, from, bytes);
  do_wait();
}

int Backend::sort(std::uint32_t *keys, int *order, int count, int key_bits)
{
  begin_launch("sort");
  return do_sort(keys, order, count, key_bits);
}

bool fits_in_host_memory(std::size_t bytes)
{
  static const double most = physical_memory();
  return static_cast<double>(bytes) < most;
}

Failure host_memory_failure(std::size_t wanted)
{
  return Failure("can't allocate " + format_bytes(static_cast<double>(wanted)) +
                 " on a machine with " + format_bytes(physical_memory()));
}

void add_spans(const Processor &processor, int owner, int count, std::vector<Span> &spans,
               int turns)
{
  const int shares = ceil_div(count, processor.least_span);
  const int length = processor.least_span * std::max(ceil_div(shares, turns * processor.teams), 1);
  for (int begin = 0; begin < count; begin += length)
    spans.push_back({owner, begin, std::min(begin + length, count)});
}

} // namespace gpucoord
