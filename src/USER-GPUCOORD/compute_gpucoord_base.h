#ifndef LMP_COMPUTE_GPUCOORD_BASE_H
#define LMP_COMPUTE_GPUCOORD_BASE_H

#include "compute.h"

#include <functional>
#include <map>
#include <memory>
#include <vector>

namespace gpucoord {
class StepScheduler;
class ColvarHandle;
struct Addend;
struct Colvar;
struct Field;
} // namespace gpucoord

namespace LAMMPS_NS {

// What our computes share. A /kk style is the same class under another name.
class ComputeGpucoordBase : public Compute {
public:
  ~ComputeGpucoordBase() override;

  // These throw gpucoord::Failure if a compute is missing or is not one of this package.
  static ComputeGpucoordBase &find(LAMMPS *lmp, const std::string &id);
  const std::vector<gpucoord::Addend> &combination();

  void init() override;
  void setup() override;
  double compute_scalar() override;
  void compute_peratom() override;
  double memory_usage() override;

protected:
  // The gradient, the site's value and its weight.
  static constexpr int order_columns = 5;

  ComputeGpucoordBase(LAMMPS *lmp, int narg, char **arg, int columns);

  // A compute is either one colvar, or a combination of other computes by their IDs.
  void define(const std::function<gpucoord::Colvar()> &parse);
  void add_part(double coefficient, const std::string &part_id);

  // For a parser: copies the fields of other computes, and notes that this one is made of them.
  std::function<gpucoord::Field(const std::string &)> sources();

  std::string who_;

private:
  void flatten(int depth_above);
  void require_sources(int depth_above);

  std::shared_ptr<gpucoord::StepScheduler> owner_;
  std::shared_ptr<gpucoord::ColvarHandle> handle_;
  std::vector<std::pair<double, std::string>> parts_;
  std::map<std::string, std::shared_ptr<gpucoord::ColvarHandle>> sources_; // As they were.
  std::vector<gpucoord::Addend> combination_;
  long flattened_at_ = -1; // The owner's count of deletions.
  bool is_flattening_ = false;
  int depth_ = 0;
  int rows_ = 0;
};

} // namespace LAMMPS_NS

#endif
