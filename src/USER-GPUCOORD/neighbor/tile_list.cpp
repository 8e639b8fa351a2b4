#include "neighbor/tile_list.h"

#include "neighbor/halo_stages.h"

namespace gpucoord {
namespace {

constexpr std::size_t tile_bytes = sizeof(TileMask) + sizeof(TileColumn);

} // namespace

TileList::TileList(Backend &backend, int rows, int columns)
    : backend_(backend), rows_(rows), columns_(columns), range_(backend), column_(backend),
      mask_(backend), row_block_(backend), row_entry_(backend), tiles_and_pairs_(backend)
{
}

TileListView TileList::view(double radius) const
{
  const auto capacity = static_cast<std::int64_t>(lesser(column_.capacity(), mask_.capacity()));
  return {
      rows_, columns_, row_count_, radius, {range_.data(), column_.data(), mask_.data(), capacity}};
}

std::size_t TileList::bytes() const
{
  return view().tiles.capacity * tile_bytes + row_entry_.capacity() * sizeof(ListedNeighbor);
}

std::int64_t TileList::count_tiles(double radius, int cluster_stride)
{
  backend_.run(TileSearch{view(radius), cluster_stride, tiles_and_pairs_.assign_zeros(2)});
  Word found = 0;
  backend_.download(&found, tiles_and_pairs_.data(), sizeof found);
  return static_cast<std::int64_t>(found) * cluster_stride;
}

void TileList::search(int row_count, double radius)
{
  row_count_ = row_count;
  counted_ = false;
  const int clusters = ceil_div(row_count, cluster_size);
  if (clusters == 0) return;
  range_.reserve(clusters);
  // A sample sizes the first list, so that a hopeless request is refused without a full search.
  constexpr int sample_size = 64;
  if (view().tiles.capacity == 0) reserve(count_tiles(radius, ceil_div(clusters, sample_size)));
  for (std::int64_t found = 0; (found = count_tiles(radius, 1)) > view().tiles.capacity;)
    reserve(found);
}

void TileList::mark_boundary()
{
  backend_.enqueue(MarkBoundary{columns_, view().tiles}, ceil_div(row_count_, cluster_size));
}

void TileList::reserve(std::int64_t count)
{
  try {
    column_.release();
    mask_.reserve(count + 1);
    column_.reserve(count + 1);
  } catch (const Failure &failure) {
    mask_.release();
    throw Failure("the pair list needs " + format_bytes(static_cast<double>(count) * tile_bytes) +
                  " (" + failure.what() + "): shorten the cutoff or use more ranks");
  }
}

void TileList::prune(double radius, bool compares_keys)
{
  if (row_count_ == 0) return;
  backend_.run(TilePruning{view(radius), compares_keys,
                           std::exchange(counted_, true) ? nullptr : tiles_and_pairs_.data() + 1});
  if (has_rows) expand(radius);
}

// Only a CPU has rows, so its stages can read this function's variables.
void TileList::expand(double radius)
{
  // The skin is for the fastest pair of all, and few others cross this much of it.
  constexpr double usual_share_of_skin = 0.2;
  const int clusters = ceil_div(row_count_, cluster_size);
  RowExpansion job{
      view(), {row_block_.reserve(clusters)}, cutoff + usual_share_of_skin * (radius - cutoff), 0};
  backend_.enqueue(MeasureRows{&job}, clusters);
  backend_.flush();
  // Later prunings find other pairs, with other skins.
  if (job.size > row_entry_.capacity()) row_entry_.reserve(job.size + job.size / 8);
  job.rows = expanded();
  backend_.enqueue(ExpandRows{&job}, clusters);
  backend_.flush();
}

double TileList::pairs() const
{
  Word pairs = 0;
  if (counted_) backend_.download(&pairs, tiles_and_pairs_.data() + 1, sizeof pairs);
  return static_cast<double>(pairs);
}

} // namespace gpucoord
