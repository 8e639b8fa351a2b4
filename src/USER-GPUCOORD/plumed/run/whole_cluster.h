// Joins a cluster that the box's boundaries have cut into pieces.
#pragma once

#include "core/box.h"

#include <vector>

namespace gpucoord {

// Sites within `link` of each other's images are linked. Those that are linked, and within
// `near_enough` as they stand, form a piece. The largest piece stays where it is.
void make_whole(std::vector<Vec3d> &places, const Box &box, double link, double near_enough);

} // namespace gpucoord
