// All that the engine needs of a processor: memory, and launches in order.
//
// Most work is a *stage*: a loop whose body is written once for every backend. Stages are queued,
// and a backend may run all that are waiting in one launch. Only the *loops* over pairs are written
// anew for each kind of processor.
#pragma once

#include "core/failure.h"
#include "device/atomics.h"
#include "device/kernel.h"

#include <cstddef>
#include <vector>

namespace gpucoord {

// A queued stage, of any type.
struct Launch {
  const char *name;
  std::uint32_t id;
  int count;
  Word arguments[5];

  template <class Stage> [[nodiscard]] GPUCOORD_INLINE Stage as() const
  {
    Stage stage;
    memcpy(static_cast<void *>(&stage), arguments, sizeof stage);
    return stage;
  }
};

// A loop, of any type.
struct LoopCall {
  const char *name;
  std::uint32_t id;
  const void *loop;

  template <class Loop> [[nodiscard]] const Loop &as() const
  {
    return *static_cast<const Loop *>(loop);
  }
};

// A team's share of a loop over one of many sets, arrays or colvars.
struct Span {
  int owner;
  int begin;
  int end;
};

struct CopyWords {
  static constexpr Kernel kernel{"copy words"};

  const Word *from;
  Word *to;
  bool is_for_host = false; // Then no later stage need wait for it.

  template <class Tables> GPUCOORD_INLINE void run(const Tables & /*tables*/, int k) const
  {
    to[k] = from[k];
  }
};

// What planning must know of a processor. It comes from the hardware, never from timings, so that
// runs repeat to the bit.
struct Processor {
  bool is_device;
  int teams;               // That it takes to keep busy.
  int least_span;          // Sites that are worth a team.
  int least_slice;         // Columns that are worth one.
  int kept_pairs;          // That a task of the points path has room for.
  int least_for_cells;     // A smaller set is met whole.
  int least_for_tiles;     // Tiles pay if the smaller side has this many sites,
  int tile_ratio;          // and one more for each so many of the larger side.
  double launch_cost;      // In sites swept.
  bool reads_rows = false; // See kernels/rows.h.

  // The threads that can share each row of a loop, of which so many `waves` of teams fit at once.
  // `most` is a power of two.
  [[nodiscard]] int sharers_for(int rows, int most, int waves) const
  {
    int sharers = is_device ? most : 1;
    while (sharers > 1 && rows > waves * teams * least_span / sharers) sharers /= 2;
    return sharers;
  }
};

class Backend {
public:
  // More stages than a step has between two loops, and few enough to be a GPU kernel's argument.
  static constexpr std::size_t longest_queue = 16;

  explicit Backend(const Processor &processor) : processor_(processor) {}
  Backend(const Backend &) = delete;
  Backend &operator=(const Backend &) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] const Processor &processor() const { return processor_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // All kernels get these tables, as they are at the flush. They must be of the type that the
  // backend's kernels were compiled for.
  void bind(const void *tables) { tables_ = tables; }

  // Orders later work after that of the MD program.
  virtual void use_stream(void * /*stream*/) {}
  virtual void use_threads(int /*count*/) {}

  // On a GPU, our kernels can run beside those of the force field, which leave most of it idle.
  // Work between the last two calls waits only for what the MD program had started at the first.
  virtual void mark_stream() {}
  virtual void fork_stream() {}
  virtual void join_stream() {}

  template <class Stage> void enqueue(const Stage &stage, int count)
  {
    static_assert(sizeof stage <= sizeof(Launch::arguments), "Pass a pointer to a larger table");
    Launch launch{Stage::kernel.name, id_of<Stage>, count, {}};
    std::memcpy(launch.arguments, &stage, sizeof stage);
    enqueue(launch);
  }

  void flush();

  // Flushes, and waits for all that has been launched.
  void finish();

  // Waits at least for what had been launched at mark_stream().
  void await_mark();

  // Returns once a kernel has replaced `unwritten` in this word of mapped memory.
  virtual void await(const Word *word, Word unwritten) = 0;

  // After a failure: forgets what is queued, and waits for what is running.
  void abandon();

  // The host can read and write `mapped` memory while kernels do.
  void *allocate(std::size_t bytes, bool mapped);
  void release(void *memory, std::size_t bytes, bool mapped) noexcept;

  // These flush first. Only a download waits, but the host may reuse an upload's source at once.
  void clear(void *memory, std::size_t bytes);
  void upload(void *to, const void *from, std::size_t bytes);
  void download(void *to, const void *from, std::size_t bytes);

  template <class Loop> void run(const Loop &loop)
  {
    begin_launch(Loop::kernel.name);
    const LoopCall call{Loop::kernel.name, id_of<Loop>, &loop};
    do_loop(call);
  }

  // A stable sort of the first `count` entries. Both arrays have as many again for scratch. Returns
  // where the sorted entries start in them: 0 or `count`.
  int sort(std::uint32_t *keys, int *order, int count, int key_bits);

protected:
  [[nodiscard]] const void *tables() const { return tables_; }

  virtual void *do_allocate(std::size_t bytes, bool mapped) = 0;
  virtual void do_release(void *memory, bool mapped) noexcept = 0;
  virtual void do_clear(void *memory, std::size_t bytes) = 0;
  virtual void do_copy(void *to, const void *from, std::size_t bytes) = 0;
  // For a backend that can't tell the host's memory by its address. do_copy() then only downloads.
  virtual void do_upload(void *to, const void *from, std::size_t size) { do_copy(to, from, size); }
  virtual void do_wait() = 0;

  virtual void do_await_mark() { do_wait(); }
  virtual int do_sort(std::uint32_t *keys, int *order, int count, int key_bits) = 0;
  virtual void do_stages(const Launch *launch, int count) = 0;
  virtual void do_loop(const LoopCall &call) = 0;

private:
  void enqueue(const Launch &launch);
  void begin_launch(const char *name);

  Processor processor_;
  const void *tables_ = nullptr;
  Launch queue_[longest_queue]{};
  int queued_ = 0;
  std::size_t bytes_ = 0;
};

// The system may grant more memory than it has, and kill the run when the pages are touched.
bool fits_in_host_memory(std::size_t bytes);
Failure host_memory_failure(std::size_t wanted);

// Cuts `count` items into spans, and appends them. Each team gets at most `turns` of them.
void add_spans(const Processor &processor, int owner, int count, std::vector<Span> &spans,
               int turns = 1);

template <class T> int count_of(const std::vector<T> &items)
{
  return static_cast<int>(items.size());
}

} // namespace gpucoord
