// All kernels but the bond evaluators, for a backend to compile.
#pragma once

#include "device/compaction.h"
#include "graph/backward_stages.h"
#include "kernels/rows.h"
#include "kernels/site_records.h"
#include "kernels/sweep.h"
#include "kernels/tile_search.h"
#include "neighbor/centre_stages.h"
#include "neighbor/halo_stages.h"
#include "neighbor/pick_stages.h"
#include "neighbor/set_stages.h"
#include "ops/base/point_stages.h"

namespace gpucoord {

// `Points` is the backend's own code for the tasks of the points path, in either direction.
template <template <bool> class Points>
using Stages =
    Joined<List<CopyWords, Points<false>, Points<true>>, SetStages, ForwardStages, BackwardStages,
           PointStages, CentreStages, HaloStages, PickStages, MemberStages, RowStages,
           List<ListMarked, AddParts, SumColumns, RequireFinite, FillRecords>,
           WithRole<Role::stage, Joined<PairSumKernels, Operations>>>;

using Loops = List<TileSearch, TilePruning, TileSweep, BondWork>;
using PairFunctions =
    WithRole<Role::pair_function, Joined<PairSumKernels, Operations, List<ReducedDistance>>>;

static_assert(have_distinct_names(
                  Joined<Stages<PointsStage>, Loops, PairFunctions, BondEvaluators, Reductions>{}),
              "Two kernels have the same name");

} // namespace gpucoord
