#ifdef FIX_CLASS
// clang-format off
FixStyle(gpucoord,FixGpucoord);
#ifdef LMP_KOKKOS
FixStyle(gpucoord/kk,FixGpucoord);
FixStyle(gpucoord/kk/device,FixGpucoord);
FixStyle(gpucoord/kk/host,FixGpucoord);
#endif
// clang-format on
#else

#ifndef LMP_FIX_GPUCOORD_H
#define LMP_FIX_GPUCOORD_H

#include "fix.h"

#include <memory>

namespace gpucoord {
class BiasForce;
class FixOrder;
class WarnOnce;
} // namespace gpucoord

namespace LAMMPS_NS {

class FixGpucoord : public Fix {
public:
  FixGpucoord(LAMMPS *lmp, int narg, char **arg);
  ~FixGpucoord() override;

  void post_constructor() override;
  int setmask() override;
  void init() override;
  void setup(int vflag) override;
  void min_setup(int vflag) override;
  void post_integrate() override;
  void pre_neighbor() override;
  void post_neighbor() override;
  void setup_pre_force(int vflag) override;
  void pre_force(int vflag) override;
  void pre_reverse(int eflag, int vflag) override;
  void post_force(int vflag) override;
  void post_force_respa(int vflag, int level, int loop) override;
  void min_post_force(int vflag) override;
  void end_of_step() override;
  void post_run() override;
  int modify_param(int narg, char **arg) override;
  double compute_scalar() override;
  double compute_vector(int index) override;
  double compute_array(int row, int column) override;
  void write_restart(FILE *file) override;
  void restart(char *record) override;

  [[nodiscard]] gpucoord::BiasForce &bias() const { return *bias_; }

private:
  template <class Work> auto reporting_errors(const Work &work) -> decltype(work());
  void find_turn(int levels);
  void choose_hooks(bool under_respa);
  void apply(int vflag, bool dynamics, bool setup);
  void shape_array();
  void clear_excluded_forces();

  std::string who_;
  std::unique_ptr<gpucoord::WarnOnce> warn_;
  std::unique_ptr<gpucoord::BiasForce> bias_;
  std::unique_ptr<gpucoord::FixOrder> order_;
  bool has_foreign_record_ = false;
  bool starts_ahead_of_pair_style_ = false;
};

} // namespace LAMMPS_NS

#endif
#endif
