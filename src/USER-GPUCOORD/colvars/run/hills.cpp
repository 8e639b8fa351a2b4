#include "colvars/run/hills.h"

#include "core/failure.h"

#include <cassert> // colvargrid.h uses it without including it.

#include "colvar.h"
#include "colvarbias_meta.h"
#include "colvarproxy.h"

#include <algorithm>

namespace gpucoord {
namespace {

class GridlessMetadynamics final : public colvarbias_meta {
public:
  explicit GridlessMetadynamics(const char *key)
      : colvarbias(key), colvarbias_ti(key), colvarbias_meta(key)
  {
  }

  // NOLINTBEGIN(bugprone-parent-virtual-call): colvarbias_meta's own would update the grids
  int update() override
  {
    new_hills_begin = hills.begin(); // Well-tempering adds up only the hills that count as new.
    int code = colvarbias::update();
    code |= colvarbias_ti::update();
    code |= update_bias();
    return code | calc_energy(nullptr) | calc_forces(nullptr);
  }
  // NOLINTEND(bugprone-parent-virtual-call)

  int calc_energy(const std::vector<colvarvalue> *values) override
  {
    bias_energy = 0;
    calc_hills(hills.begin(), hills.end(), bias_energy, values);
    return COLVARS_OK;
  }

  int calc_forces(const std::vector<colvarvalue> *values) override
  {
    for (std::size_t k = 0; k < num_variables(); ++k) {
      colvar_forces[k].reset();
      calc_hills_force(k, hills.begin(), hills.end(), colvar_forces, values);
    }
    return COLVARS_OK;
  }

  // The state's hills come next, and take the place of any that there are.
  int set_state_params(const std::string &state) override
  {
    const int code = colvarbias_meta::set_state_params(state);
    hills.clear();
    new_hills_begin = hills.end();
    restart_keep_hills = true;
    return code;
  }
};

// Reaches what colvarbias_meta keeps for its subclasses.
struct Hills : colvarbias_meta {
  static bool has_grids(const colvarbias_meta &bias) { return bias.*&Hills::use_grids; }

  static void write_pending(colvarbias_meta &bias)
  {
    std::ostringstream &pending = bias.*&Hills::hills_traj_os_buf;
    if (pending.tellp() <= 0) return;
    const std::string name = (bias.*&Hills::hills_traj_file_name)();
    cvm::proxy->output_stream(name, "hills trajectory file") << pending.str();
    pending.str("");
  }
};

} // namespace

void mend_gridless_metadynamics()
{
  std::vector<colvarbias *> &biases = cvm::main()->biases;
  for (std::size_t k = 0; k < biases.size(); ++k) {
    const auto *stock = dynamic_cast<colvarbias_meta *>(biases[k]);
    if (stock == nullptr || Hills::has_grids(*stock) ||
        dynamic_cast<const GridlessMetadynamics *>(stock) != nullptr)
      continue;
    if (stock->comm == colvarbias_meta::multiple_replicas)
      throw Failure("with 'useGrids off', Colvars loses the other walkers' hills: give bias '" +
                    stock->name + "' a grid");
    const std::string config = stock->get_config();
    auto *mended = new GridlessMetadynamics(stock->bias_type.c_str());
    mended->rank = stock->rank;
    delete stock; // It takes itself off the list, which owns the biases.
    biases.insert(biases.begin() + static_cast<std::ptrdiff_t>(k), mended);
    mended->init(config);
  }
}

void write_pending_hills()
{
  for (colvarbias *bias : cvm::main()->biases)
    if (auto *metadynamics = dynamic_cast<colvarbias_meta *>(bias))
      Hills::write_pending(*metadynamics);
}

} // namespace gpucoord
