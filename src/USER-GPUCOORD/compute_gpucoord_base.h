#ifndef LMP_COMPUTE_GPUCOORD_BASE_H
#define LMP_COMPUTE_GPUCOORD_BASE_H

#include "compute.h"

#include <memory>
#include <vector>

namespace gpucoord {
class Source;
struct Term;
} // namespace gpucoord

namespace LAMMPS_NS {

// What the three computes share. A /kk style is the same class under another name.
class ComputeGpucoordBase : public Compute {
public:
  ~ComputeGpucoordBase() override;

  // Both throw gpucoord::Failure if a compute is missing or is not one of this package.
  static const ComputeGpucoordBase &find(LAMMPS *lmp, const std::string &id);
  std::vector<gpucoord::Term> terms() const; // NOLINT(modernize-use-nodiscard): LAMMPS may be C++11

  void init() override;
  void setup() override;
  double compute_scalar() override;
  void compute_peratom() override;
  double memory_usage() override;

protected:
  ComputeGpucoordBase(LAMMPS *lmp, int narg, char **arg, int columns);

  virtual void collect(double factor, int depth, std::vector<gpucoord::Term> &terms) const;
  void collect_from(const std::string &other_id, double factor, int depth,
                    std::vector<gpucoord::Term> &terms) const;

  std::string who_;
  std::shared_ptr<gpucoord::Source> source_; // Null for a combination.

private:
  int rows_ = 0;
};

} // namespace LAMMPS_NS

#endif
