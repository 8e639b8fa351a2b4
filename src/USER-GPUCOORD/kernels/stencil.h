// The cells through which a site's neighbours are found.
#pragma once

#include "kernels/cell_grid.h"
#include "kernels/tiles.h"

namespace gpucoord {

struct StencilCell {
  SlotRange slots; // Empty for a corner that is out of range.
  int image;
};

// The cells within a radius of a block, which is given in the grid's coordinates.
class CellBlock {
public:
  // With `images`, a cell comes once for each of its near images. Otherwise it comes at most once.
  GPUCOORD_INLINE CellBlock(const CellGrid &grid, const Vec3d &lo, const Vec3d &hi, double radius,
                            bool images)
      : grid_(grid), radius2_(radius * radius)
  {
    GPUCOORD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double turns = grid.periodic[axis] && !images ? std::floor(lo[axis]) : 0;
      lo_[axis] = lo[axis] - turns;
      hi_[axis] = hi[axis] - turns;
      const double span = radius * grid.per_width[axis];
      first_[axis] = unwrapped_cell(axis, lo_[axis] - span);
      count_[axis] = unwrapped_cell(axis, hi_[axis] + span) - first_[axis] + 1;
      if (!images && grid.periodic[axis] && count_[axis] > grid.count[axis]) {
        first_[axis] = 0;
        count_[axis] = grid.count[axis];
        lo_[axis] = 0;
        hi_[axis] = 1;
      }
    }
    per_row_ = Lanes<float>::reciprocal(static_cast<float>(count_[0]));
    per_layer_ = Lanes<float>::reciprocal(static_cast<float>(count_[1]));
  }

  // In double, since a wide stencil in a vast box overflows any integer.
  [[nodiscard]] GPUCOORD_INLINE double size() const
  {
    return static_cast<double>(count_[0]) * count_[1] * count_[2];
  }

  // The same block, as one of a sheared grid's images sees it.
  [[nodiscard]] GPUCOORD_INLINE CellBlock in_image(int image) const
  {
    const Vec3d shift = image_shift(grid_.period, image);
    return {grid_, Vec3d{lo_[0], lo_[1], lo_[2]} - shift, Vec3d{hi_[0], hi_[1], hi_[2]} - shift,
            std::sqrt(radius2_), true};
  }

  [[nodiscard]] GPUCOORD_INLINE StencilCell operator[](int k) const
  {
    // Exact for a stencil that isn't futile, and far quicker than dividing integers.
    const auto row = static_cast<int>((static_cast<float>(k) + 0.5F) * per_row_);
    const auto layer = static_cast<int>((static_cast<float>(row) + 0.5F) * per_layer_);
    const int step[3] = {k - row * count_[0], row - layer * count_[1], layer};
    const Along along[3] = {at(0, step[0]), at(1, step[1]), at(2, step[2])};
    const int image = along[0].image + 3 * along[1].image + 9 * along[2].image;
    if (joined(joined(along[2].gap2, along[1].gap2), along[0].gap2) > radius2_)
      return {{0, 0}, image};
    return {grid_.slots({along[0].cell, along[1].cell, along[2].cell}), image};
  }

  // Calls use() with each cell that has sites, in the same order, and more quickly.
  template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
  {
    for (int k = 0; k < count_[2]; ++k) {
      const Along z = at(2, k);
      for (int j = 0; j < count_[1]; ++j) {
        const Along y = at(1, j);
        const double gap2 = joined(z.gap2, y.gap2);
        for (int i = 0; i < count_[0] && gap2 <= radius2_; ++i) {
          const Along x = at(0, i);
          if (joined(gap2, x.gap2) > radius2_) continue;
          const SlotRange slots = grid_.slots({x.cell, y.cell, z.cell});
          if (slots.begin < slots.end) use(StencilCell{slots, x.image + 3 * y.image + 9 * z.image});
        }
      }
    }
  }

private:
  struct Along {
    int cell;
    int image;
    double gap2;
  };

  [[nodiscard]] GPUCOORD_INLINE Along at(int axis, int step) const
  {
    const int count = grid_.count[axis];
    const int unwrapped = first_[axis] + step;
    const int turns = unwrapped < 0 ? -1 : unwrapped >= count ? 1 : 0;
    const int cell = unwrapped - turns * count;

    const bool open = grid_.is_open(axis);
    const double start = turns + cell * grid_.cell_share[axis];
    const double ahead = open && cell == 0 ? 0 : start - hi_[axis];
    const double behind =
        open && cell == count - 1 ? 0 : lo_[axis] - start - grid_.cell_share[axis];
    const double gap = greater(greater(ahead, behind), 0.0) * grid_.width[axis];
    return {cell, turns < 0 ? 2 : turns, gap * gap};
  }

  [[nodiscard]] GPUCOORD_INLINE double joined(double a, double b) const
  {
    return grid_.orthogonal ? a + b : greater(a, b);
  }

  // Counts on into the next image on either side, and no further.
  [[nodiscard]] GPUCOORD_INLINE int unwrapped_cell(int axis, double u) const
  {
    const int count = grid_.count[axis];
    const int turns = !grid_.periodic[axis] ? 0 : u < 0 ? -1 : u >= 1 ? 1 : 0;
    const double place = (u - turns) * grid_.scale[axis];
    return turns * count + static_cast<int>(place > 0 ? lesser(place, count - 1.0) : 0);
  }

  const CellGrid &grid_;
  double radius2_;
  double lo_[3]{}, hi_[3]{};
  int first_[3]{}, count_[3]{};
  float per_row_ = 0, per_layer_ = 0;
};

// In a sheared grid, each near image of a block has cells of its own.
struct ShearedImages {
  unsigned bits;  // Zero if the block itself is all that is near.
  int cells_each; // At most.
  Vec3d wrap;     // Is to be taken from the block first.
};

GPUCOORD_RARE ShearedImages near_images(const CellGrid &grid, Vec3d lo, Vec3d hi, double radius,
                                        bool may_repeat_cells)
{
  ShearedImages near{(1U << image_count) - 1, 0, {}};
  const Vec3d middle = grid.in_box((lo + hi) * 0.5);
  const Vec3d half = (hi - lo) * 0.5;
  double cells = 1;
  bool is_too_wide = false;
  unsigned of_digit = 0x1249249; // The images whose digit on this axis is 0.
  for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= 3) {
    const Vec3d &n = grid.box_normal[axis];
    const double turns = may_repeat_cells ? 0 : std::floor(middle[axis]);
    const double reach = dot({std::abs(n.x), std::abs(n.y), std::abs(n.z)}, half) +
                         radius * grid.per_box_width[axis];
    const bool repeats = grid.per_box_width[axis] > 0;
    near.wrap += grid.period[axis] * turns;
    if (!repeats || middle[axis] - turns + reach < 1) near.bits &= ~(of_digit << stride);
    if (!repeats || middle[axis] - turns - reach > 0) near.bits &= ~(of_digit << 2 * stride);
    of_digit = axis == 0 ? 0x01C0E07 : 0x00001FF;

    const double extent = 2 * (half[axis] + radius * grid.per_width[axis]);
    cells *= lesser<double>(std::floor(extent * grid.scale[axis]) + 2, grid.count[axis]);
    if (repeats && (reach >= 1 || extent + grid.cell_share[axis] >= grid.period[axis][axis]))
      is_too_wide = true;
  }
  if (near.bits == 1) near.bits = 0;
  // Two images could then meet one cell, so the stencil is made futile.
  if (is_too_wide && !may_repeat_cells) cells = HUGE_VAL;
  near.cells_each = static_cast<int>(lesser(cells, CellGrid::fold + 1.0));
  return near;
}

GPUCOORD_INLINE int count_images(unsigned bits)
{
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}

GPUCOORD_RARE StencilCell cell_of_images(CellBlock block, unsigned bits, int cells_each, int k)
{
  int image = 0;
  for (int before = k / cells_each; (bits >> image & 1U) == 0 || before-- > 0;) ++image;
  const CellBlock cells = block.in_image(image);
  return {k % cells_each < cells.size() ? cells[k % cells_each].slots : SlotRange{0, 0}, image};
}

// The cells that hold all sites within a radius of a block.
class Stencil {
public:
  // With `images`, a cell comes once for each of its near images. Otherwise it comes at most once.
  GPUCOORD_INLINE Stencil(const CellGrid &grid, const Vec3d &lo, const Vec3d &hi, double radius,
                          bool images)
      : near_(grid.sheared
                  ? near_images(grid, lo - slack_of(grid), hi + slack_of(grid), radius, images)
                  : ShearedImages{}),
        block_(grid, lo - slack_of(grid) - near_.wrap, hi + slack_of(grid) - near_.wrap, radius,
               images)
  {
  }

  [[nodiscard]] GPUCOORD_INLINE double size() const
  {
    return near_.bits == 0 ? block_.size() : count_images(near_.bits) * near_.cells_each;
  }

  // Whether it is quicker, or the only safe way, to meet all `sites` without their cells.
  [[nodiscard]] GPUCOORD_INLINE bool is_futile(int sites) const
  {
    return size() > lesser(sites, CellGrid::fold);
  }

  [[nodiscard]] GPUCOORD_INLINE StencilCell operator[](int k) const
  {
    return near_.bits == 0 ? block_[k] : cell_of_images(block_, near_.bits, near_.cells_each, k);
  }

  // Calls use() with each cell that has sites, in the same order, and more quickly.
  template <class Use> GPUCOORD_INLINE void for_each(const Use &use) const
  {
    for (int image = 0; image == 0 || near_.bits >> image != 0; ++image) {
      if (image != 0 && (near_.bits >> image & 1U) == 0) continue;
      (image == 0 ? block_ : block_.in_image(image))
          .for_each([&](StencilCell cell)
                        GPUCOORD_LAMBDA { use(StencilCell{cell.slots, cell.image + image}); });
    }
  }

private:
  // A thousandth of a cell covers the rounding of positions in the widest box.
  static GPUCOORD_INLINE Vec3d slack_of(const CellGrid &grid)
  {
    const auto on = [&](int axis) {
      return grid.slack * grid.per_width[axis] + 1e-3 * grid.cell_share[axis];
    };
    return {on(0), on(1), on(2)};
  }

  ShearedImages near_;
  CellBlock block_;
};

} // namespace gpucoord
