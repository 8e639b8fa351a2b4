#ifdef COMPUTE_CLASS
// clang-format off
ComputeStyle(gpucoord,ComputeGpucoord);
ComputeStyle(gpucoord/distance,ComputeGpucoord);
ComputeStyle(gpucoord/combine,ComputeGpucoord);
ComputeStyle(gpucoord/pair,ComputeGpucoord);
ComputeStyle(gpucoord/map,ComputeGpucoord);
ComputeStyle(gpucoord/steinhardt,ComputeGpucoord);
ComputeStyle(gpucoord/local,ComputeGpucoord);
ComputeStyle(gpucoord/environment,ComputeGpucoord);
ComputeStyle(gpucoord/fccubic,ComputeGpucoord);
ComputeStyle(gpucoord/cluster,ComputeGpucoord);
ComputeStyle(gpucoord/smac,ComputeGpucoord);
ComputeStyle(gpucoord/entropy,ComputeGpucoord);
ComputeStyle(gpucoord/structure,ComputeGpucoord);
ComputeStyle(gpucoord/label,ComputeGpucoord);
#ifdef LMP_KOKKOS
ComputeStyle(gpucoord/kk,ComputeGpucoord);
ComputeStyle(gpucoord/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/distance/kk,ComputeGpucoord);
ComputeStyle(gpucoord/distance/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/distance/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/combine/kk,ComputeGpucoord);
ComputeStyle(gpucoord/combine/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/combine/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/pair/kk,ComputeGpucoord);
ComputeStyle(gpucoord/pair/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/pair/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/map/kk,ComputeGpucoord);
ComputeStyle(gpucoord/map/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/map/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/steinhardt/kk,ComputeGpucoord);
ComputeStyle(gpucoord/steinhardt/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/steinhardt/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/local/kk,ComputeGpucoord);
ComputeStyle(gpucoord/local/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/local/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/environment/kk,ComputeGpucoord);
ComputeStyle(gpucoord/environment/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/environment/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/fccubic/kk,ComputeGpucoord);
ComputeStyle(gpucoord/fccubic/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/fccubic/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/cluster/kk,ComputeGpucoord);
ComputeStyle(gpucoord/cluster/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/cluster/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/smac/kk,ComputeGpucoord);
ComputeStyle(gpucoord/smac/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/smac/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/entropy/kk,ComputeGpucoord);
ComputeStyle(gpucoord/entropy/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/entropy/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/structure/kk,ComputeGpucoord);
ComputeStyle(gpucoord/structure/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/structure/kk/host,ComputeGpucoord);
ComputeStyle(gpucoord/label/kk,ComputeGpucoord);
ComputeStyle(gpucoord/label/kk/device,ComputeGpucoord);
ComputeStyle(gpucoord/label/kk/host,ComputeGpucoord);
#endif
// clang-format on
#else

#ifndef LMP_COMPUTE_GPUCOORD_H
#define LMP_COMPUTE_GPUCOORD_H

#include "compute.h"

#include <map>
#include <memory>
#include <vector>

namespace gpucoord {
class StepScheduler;
class ColvarHandle;
struct Addend;
struct ColvarStyle;
class Graph;
} // namespace gpucoord

namespace LAMMPS_NS {

// All our compute styles: each is one colvar, a combination of other computes by their IDs, or a
// variable of a fix's file.
class ComputeGpucoord : public Compute {
public:
  ComputeGpucoord(LAMMPS *lmp, int narg, char **arg);
  ~ComputeGpucoord() override;

  // These throw gpucoord::Failure if a compute is missing or is not one of this package.
  static ComputeGpucoord &find(LAMMPS *lmp, const std::string &id);
  const std::vector<gpucoord::Addend> &combination();

  void init() override;
  void setup() override;
  double compute_scalar() override;
  void compute_peratom() override;
  double memory_usage() override;

private:
  void define(const gpucoord::ColvarStyle &own, int narg, char **arg);
  void combine(int narg, char **arg);
  void name_label(int narg, char **arg);
  void look_up_label();

  // For a parser. It notes that this compute is made of that one.
  gpucoord::Graph graph_of(const std::string &source_id);

  void flatten(int depth_above);
  void require_sources(int depth_above);

  std::string who_;
  std::shared_ptr<gpucoord::StepScheduler> scheduler_;
  std::shared_ptr<gpucoord::ColvarHandle> handle_;
  std::vector<std::pair<double, std::string>> parts_;
  std::map<std::string, std::shared_ptr<gpucoord::ColvarHandle>> sources_; // As they were.
  std::vector<gpucoord::Addend> combination_;
  std::string fix_id_, label_;
  double offset_ = 0; // Of the label's value from its combination.
  std::vector<std::shared_ptr<gpucoord::ColvarHandle>>
      lent_;               // The label's, as the scheduler has them.
  long flattened_at_ = -1; // The scheduler's count of deletions.
  bool is_flattening_ = false;
  int depth_ = 0;
  int rows_ = 0;
};

} // namespace LAMMPS_NS

#endif
#endif
