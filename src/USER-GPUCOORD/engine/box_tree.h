// The second stage of a build: bounding boxes over a group's sorted anchors.
#pragma once

#include "core/tiles.h"
#include "engine/buffer.h"

namespace gpucoord {

// Fills one level. Entries past its end get an empty box, which is near nothing.
struct BoundChildren {
  int count;
  int child_count;
  const Anchor *anchor; // The children of level 0, else null.
  const BoxGroup *children;
  BoxGroup *level;

  GPUCOORD_INLINE void operator()(int k) const
  {
    for (int axis = 0; axis < 3; ++axis) {
      float lo = HUGE_VALF;
      float hi = -HUGE_VALF;
      if (anchor != nullptr) {
        for (int c = k * cluster_size, end = lesser(c + cluster_size, child_count); c < end; ++c) {
          lo = lesser(lo, anchor[c].position[axis]);
          hi = greater(hi, anchor[c].position[axis]);
        }
      } else if (k < child_count) {
        for (int c = 0; c < tree_fanout; ++c) {
          lo = lesser(lo, children[k].lo[axis][c]);
          hi = greater(hi, children[k].hi[axis][c]);
        }
      }
      level[k / tree_fanout].lo[axis][k % tree_fanout] = lo;
      level[k / tree_fanout].hi[axis][k % tree_fanout] = hi;
    }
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
  backend.for_each("bound clusters", BoundChildren{groups[0] * tree_fanout, count, anchor, nullptr, all});
  for (int level = 1; level <= tree.root_level; ++level)
    backend.for_each("bound boxes",
                     BoundChildren{groups[level] * tree_fanout, groups[level - 1], nullptr,
                                   all + tree.first_group[level - 1], all + tree.first_group[level]});
  return tree;
}

} // namespace gpucoord
