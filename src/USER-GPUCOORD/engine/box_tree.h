// The second stage of a build: bounding boxes over a group's sorted anchors.
#pragma once

#include "core/tiles.h"
#include "engine/buffer.h"

namespace gpucoord {

// Fills one level, an axis of an entry for each index. Entries past the level's end get an empty
// box, which is near nothing.
template <class Child> struct BoundChildren {
  int count;
  int child_count;
  const Child *children;
  BoxGroup *level;

  GPUCOORD_INLINE void operator()(int index) const
  {
    const int entry = index / 3;
    const int axis = index % 3;
    float lo = HUGE_VALF;
    float hi = -HUGE_VALF;
    if constexpr (std::is_same_v<Child, Anchor>) {
      for (int c = 0; c < cluster_size && entry * cluster_size < child_count; ++c) {
        const float x =
            (&children[lesser(entry * cluster_size + c, child_count - 1)].position.x)[axis];
        lo = lesser(lo, x);
        hi = greater(hi, x);
      }
    } else if (entry < child_count) {
      for (int c = 0; c < tree_fanout; ++c) {
        lo = lesser(lo, children[entry].lo[axis][c]);
        hi = greater(hi, children[entry].hi[axis][c]);
      }
    }
    level[entry / tree_fanout].lo[axis][entry % tree_fanout] = lo;
    level[entry / tree_fanout].hi[axis][entry % tree_fanout] = hi;
  }
};

template <class Backend>
BoxTree build_box_tree(Backend &backend, const Anchor *anchor, int count,
                       Buffer<BoxGroup, Backend> &storage)
{
  BoxTree tree{};
  int groups[max_tree_levels]{};
  int entries = greater(ceil_div(count, cluster_size), 1);
  for (int level = 0;; ++level) {
    groups[level] = ceil_div(entries, tree_fanout);
    if (level > 0) tree.first_group[level] = tree.first_group[level - 1] + groups[level - 1];
    tree.root_level = level;
    if (entries == 1 && level > 0) break;
    entries = groups[level];
  }
  BoxGroup *all = storage.reserve(tree.first_group[tree.root_level] + 1);
  tree.group = all;
  backend.for_each("bound clusters",
                   BoundChildren<Anchor>{3 * groups[0] * tree_fanout, count, anchor, all});
  for (int level = 1; level <= tree.root_level; ++level)
    backend.for_each("bound boxes",
                     BoundChildren<BoxGroup>{3 * groups[level] * tree_fanout, groups[level - 1],
                                             all + tree.first_group[level - 1],
                                             all + tree.first_group[level]});
  return tree;
}

} // namespace gpucoord
