#include "neighbor/row_list.h"

namespace gpucoord {

RowList::RowList(Backend &backend, Mailbox &mailbox)
    : backend_(backend), mailbox_(mailbox), table_(backend), block_(backend), entry_(backend)
{
  table_.reserve(1);
}

void RowList::expand(const TileListView &list, double cutoff, bool may_wait)
{
  // The skin is for the fastest pair of all, and few others cross this much of it.
  constexpr double usual_share_of_skin = 0.2;
  const int clusters = ceil_div(list.row_count, cluster_size);
  RowTable table{list.tiles,
                 list.rows,
                 list.columns,
                 cutoff + usual_share_of_skin * (list.radius - cutoff),
                 block_.reserve(clusters),
                 entry_.data(),
                 entry_.capacity(),
                 0};
  mailbox_.post(table_.data(), &table, sizeof table);
  backend_.enqueue(MeasureRows{table_.data()}, clusters);

  if (may_wait) {
    backend_.download(&table.size, &table_.data()->size, sizeof table.size);
    // Later prunings find other pairs, with other skins.
    if (table.size + table.size / 8 > table.capacity) {
      table.entry = entry_.reserve(table.size + table.size / 4);
      table.capacity = entry_.capacity();
      mailbox_.post(table_.data(), &table, sizeof table);
    }
  }
  if (backend_.processor().is_device)
    backend_.enqueue(ExpandRows<1>{table_.data()}, clusters * cluster_size);
  else
    backend_.enqueue(ExpandRows<cluster_size>{table_.data()}, clusters);
}

} // namespace gpucoord
