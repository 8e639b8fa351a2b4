// All that the engine needs of a processor.
//
// Most work is a *stage*: a loop whose body is written once, as a Kernel, for every backend. Stages
// are queued, and a backend may run all that are waiting in one launch. Only the loops over pairs
// are written anew for each kind of processor.
#pragma once

#include "core/atomics.h"
#include "core/failure.h"
#include "core/tiles.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpucoord {

struct BondWork;
struct Step;

// In the order in which a force call runs them.
enum class Stage : std::uint8_t {
  copy_words,
  census,
  sum_members,
  join_sums,
  place_shared,
  measure_region,
  mark_halo,
  list_halo,
  collect_halo,
  sort_keys,
  anchor_sites,
  track,
  mark_boundary,
  survey,
  weigh_by_region,
  filter_sites,
  mark_presence,
  normalise_vectors,
  sum_vectors,
  add_parts,
  align_vectors,
  start_clusters,
  link_sites,
  tally_clusters,
  rank_clusters,
  keep_cluster,
  walk_forward,
  sum_row_gradients,
  sum_rows,
  sum_terms,
  reduce_spans,
  conclude,
  form_slopes,
  clear_shared,
  weigh_terms,
  form_adjoints,
  collect_values,
  place_values,
  walk_backward,
  pull_shared_rows,
  pull_sites,
  pull_region,
  apply_scattered,
  spread_tiles,
  spread_order,
  spread_shared,
  sum_virial,
  clear_picks,
  pick_atoms,
  push_picks,
  count
};

struct Launch {
  Stage stage;
  int count;
  int argument = 0;
  const void *from = nullptr;
  void *to = nullptr;
  const int *index = nullptr;
  bool unhurried = false; // No later stage of the same flush need wait for this one.
  int width = 1;          // Of what is copied for each index.
};

// A specialisation has run(step, launch, index), which is called for each index below the count, in
// any order. If it derives from ByTeam, run() also takes the team that shares that index: `size`
// threads, each with its `lane`, that can form a sum() or a max(), or more quickly a bound(): a
// max() of numbers that aren't negative, rounded up by less than a part in a million.
template <Stage stage> struct Kernel;
struct ByTeam {};

// A stage that few inputs need derives from this, and never shares a launch, whose registers it
// would cost every input.
struct Unfused {};

// A team's share of a loop over one of many sets, terms or variables.
struct Span {
  int owner;
  int begin;
  int end;
};

template <> struct Kernel<Stage::copy_words> {
  static GPUCOORD_INLINE void run(const Step & /*step*/, const Launch &launch, int k)
  {
    static_cast<Word *>(launch.to)[k] = static_cast<const Word *>(launch.from)[k];
  }
};

// What planning must know of a processor. It comes from the hardware, never from timings, so that
// runs repeat to the bit.
struct Processor {
  bool is_device;
  int teams;           // That it takes to keep busy.
  int least_span;      // Sites that are worth a team.
  int least_slice;     // Columns that are worth one.
  int kept_pairs;      // That a walk has room for, in each task.
  int least_for_cells; // A smaller set is met whole.
  int least_for_tiles; // Tiles pay if the smaller side has this many sites,
  int tile_ratio;      // and one more for each so many of the larger side.
  double launch_cost;  // In sites swept.
};

class Backend {
public:
  static constexpr std::size_t longest_queue = 16;

  explicit Backend(const Processor &processor) : processor_(processor) {}
  Backend(const Backend &) = delete;
  Backend &operator=(const Backend &) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] const Processor &processor() const { return processor_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] long launches() const { return launches_; }

  // Kernels read `step` as it is when they are flushed.
  void bind(const Step &step) { step_ = &step; }

  // Orders later work after that of the MD program.
  virtual void use_stream(void * /*stream*/) {}

  // On a GPU, our kernels can run beside those of the force field, which leave most of it idle.
  // Work between the last two calls waits only for what the MD program had started at the first.
  virtual void mark_stream() {}
  virtual void step_aside() {}
  virtual void rejoin() {}

  void enqueue(const Launch &launch);
  void flush();

  // Flushes, and waits for all that has been launched.
  void finish();

  // Waits at least for what had been launched at mark_stream().
  void await_mark();

  // After a failure: forgets what is queued, and waits for what is running.
  void abandon();

  // The host can read and write `mapped` memory while kernels do.
  void *allocate(std::size_t bytes, bool mapped);
  void release(void *memory, std::size_t bytes, bool mapped) noexcept;

  // These flush first. Only a download waits, but the host may reuse an upload's source at once.
  void clear(void *memory, std::size_t bytes);
  void upload(void *to, const void *from, std::size_t bytes);
  void download(void *to, const void *from, std::size_t bytes);
  void search(const TileSearch &search);
  void prune(const TilePruning &pruning);
  void sweep(const TileSweep &sweep);
  void pass_bonds(const BondWork &work);

  // A stable sort of the first `count` entries. Both arrays have as many again for scratch. Returns
  // where the sorted entries start in them: 0 or `count`.
  int sort(std::uint64_t *keys, int *order, int count, int key_bits);

  // Returns once a kernel has replaced `unwritten` in this word of mapped memory.
  virtual void await(const Word *word, Word unwritten) = 0;

protected:
  virtual void *do_allocate(std::size_t bytes, bool mapped) = 0;
  virtual void do_release(void *memory, bool mapped) noexcept = 0;
  virtual void do_clear(void *memory, std::size_t bytes) = 0;
  virtual void do_copy(void *to, const void *from, std::size_t bytes) = 0;
  // For a backend that can't tell the host's memory by its address. do_copy() then only downloads.
  virtual void do_upload(void *to, const void *from, std::size_t size) { do_copy(to, from, size); }
  virtual void do_wait() = 0;
  virtual void do_await_mark() { do_wait(); }
  virtual void do_stages(const Step &step, const Launch *launch, int count) = 0;
  virtual int do_sort(std::uint64_t *keys, int *order, int count, int key_bits) = 0;
  virtual void do_search(const Step &step, const TileSearch &search) = 0;
  virtual void do_prune(const Step &step, const TilePruning &pruning) = 0;
  virtual void do_sweep(const Step &step, const TileSweep &sweep) = 0;
  virtual void do_bonds(const Step &step, const BondWork &work) = 0;

private:
  void begin_launch(const char *name);

  Processor processor_;
  const Step *step_ = nullptr;
  Launch queue_[longest_queue]{};
  int queued_ = 0;
  std::size_t bytes_ = 0;
  long launches_ = 0;
};

// The system may grant more memory than it has, and kill the run when the pages are touched.
bool fits_in_host_memory(std::size_t bytes);
Failure host_memory_failure(std::size_t wanted);

// Cuts `count` items into spans, and appends them. Each team gets at most `turns` of them.
void add_spans(const Processor &processor, int owner, int count, std::vector<Span> &spans,
               int turns = 1);

} // namespace gpucoord
