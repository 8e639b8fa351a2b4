#include "lammps/watcher.h"

#include "atom.h"
#include "comm.h"
#include "fix.h"
#include "force.h"
#include "modify.h"
#include "respa.h"
#include "update.h"

#include <algorithm>

namespace lammps_test {
namespace {

using namespace LAMMPS_NS;
using namespace FixConst;

constexpr double slope = 0.05;

// For the constructor that LAMMPS calls.
Watcher *newest = nullptr;

// Its ID says what it is for.
class FixWatch : public Fix {
public:
  FixWatch(LAMMPS *lmp, int narg, char **arg) : Fix(lmp, narg, arg), watcher_(*newest), role_(id)
  {
    nevery = 7;
  }

  int setmask() override
  {
    return role_ == "output" ? END_OF_STEP : POST_FORCE | MIN_POST_FORCE | POST_FORCE_RESPA;
  }

  void setup(int vflag) override
  {
    // Under rRESPA, forces are in per-level arrays during the set-up.
    if (dynamic_cast<Respa *>(update->integrate) == nullptr) post_force(vflag);
  }
  void min_setup(int vflag) override { post_force(vflag); }
  void min_post_force(int vflag) override { post_force(vflag); }
  void end_of_step() override { watcher_.end_of_step(); }

  void post_force(int vflag) override
  {
    if (role_ == "before") watcher_.before_biases();
    if (role_ == "after") watcher_.after_biases((vflag & (VIRIAL_PAIR | VIRIAL_FDOTR)) != 0);
  }

  void post_force_respa(int vflag, int level, int /*loop*/) override
  {
    const int outermost = dynamic_cast<Respa &>(*update->integrate).nlevels;
    if (level + 1 == (watcher_.level() > 0 ? watcher_.level() : outermost)) post_force(vflag);
  }

private:
  Watcher &watcher_;
  std::string role_;
};

} // namespace

Watcher::Watcher(const Simulation &simulation, std::vector<std::string> definitions, int level,
                 const std::optional<std::vector<Outcome>> &model)
    : simulation_(simulation), definitions_(std::move(definitions)), level_(level),
      is_in_front_(!model), model_(model.value_or(std::vector<Outcome>{}))
{
  newest = this;
  (*simulation->modify->fix_map)["watch"] = [](LAMMPS *lmp, int narg, char **arg) -> Fix * {
    return new FixWatch(lmp, narg, arg);
  };
  if (is_in_front_) simulation.run("fix before all watch");
  for (std::size_t k = 0; k < definitions_.size(); ++k) {
    const std::string number = std::to_string(k);
    simulation.compute('c' + number, definitions_[k]);
    simulation.run(fmt::format("fix b{0} all gpucoord linear c_c{0} {1}", k, slope));
    if (level > 0) simulation.run(fmt::format("fix_modify b{} respa {}", k, level));
  }
  simulation.run("fix after all watch");
}

void Watcher::watch_output() const { simulation_.run("fix output all watch"); }

// Only the first failure is worth reading.
void Watcher::expect(const testing::AssertionResult &verdict)
{
  if (failed_ || verdict) return;
  failed_ = true;
  ADD_FAILURE() << "at step " << simulation_->update->ntimestep << ": " << verdict.message();
}

void Watcher::before_biases() { forces_before_ = simulation_.gather(simulation_->atom->f, 3); }

Watcher::Outcome Watcher::outcome(bool with_virial) const
{
  // By ID, since the order in which atoms reach a rank can vary.
  const std::vector<oracle::Atom> atoms = simulation_.system().atoms;
  const std::vector<double> forces = simulation_.gather(simulation_->atom->f, 3);
  Outcome now{{}, {}, std::vector<double>(6)};
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    const std::size_t at = 3 * atoms[i].id;
    now.forces.resize(std::max(now.forces.size(), at + 3));
    std::copy_n(&forces[3 * i], 3, &now.forces[at]);
  }
  for (std::size_t k = 0; k < definitions_.size(); ++k) {
    Fix &bias = *simulation_->modify->get_fix_by_id('b' + std::to_string(k));
    now.energies.push_back(bias.compute_scalar());
    // Biases that act together have one virial.
    for (int c = 0; c < 6 && with_virial; ++c) now.virial[c] += bias.virial[c];
  }
  MPI_Allreduce(MPI_IN_PLACE, now.virial.data(), 6, MPI_DOUBLE, MPI_SUM, simulation_->world);
  return now;
}

void Watcher::expect_as_model(const Outcome &got)
{
  const std::size_t call = outcomes_.size() - 1;
  if (call >= model_.size()) {
    expect(testing::AssertionFailure() << "the model has fewer force calls");
    return;
  }
  for (const auto part : {&Outcome::forces, &Outcome::energies, &Outcome::virial}) {
    const std::vector<double> &wanted = model_[call].*part;
    double largest = 0;
    for (const double number : wanted) largest = std::max(largest, std::abs(number));
    // The forces are added in another order, and the dynamics magnifies their last bits.
    const double tolerance = std::max(1e-8, options().tolerance) * largest;
    testing::StringMatchResultListener difference;
    const bool same = testing::ExplainMatchResult(
        testing::Pointwise(testing::DoubleNear(tolerance), wanted), got.*part, &difference);
    expect(testing::AssertionResult(same) << "with no fix in front, " << difference.str());
  }
}

void Watcher::after_biases(bool with_virial)
{
  const Outcome &now = outcomes_.emplace_back(outcome(with_virial));
  virial_calls_ += with_virial ? 1 : 0;
  if (!model_.empty()) {
    expect_as_model(now);
    return;
  }
  const oracle::System system = simulation_.system();
  const bool judging = simulation_->comm->me == 0;
  oracle::Answer all_got;
  oracle::Answer all_wanted;
  all_wanted.gradient.resize(system.atoms.size());
  for (std::size_t k = 0; k < definitions_.size(); ++k) {
    oracle::Answer got;
    got.value = now.energies[k] / slope;
    if (!judging) continue;
    const oracle::Answer want = oracle::evaluate(system, definitions_[k]);
    for (int c = 0; c < 6 && with_virial; ++c) {
      all_got.virial[c] = now.virial[c] / -slope;
      all_wanted.virial[c] += want.virial[c];
    }
    all_wanted.virial_magnitude += want.virial_magnitude;
    got.virial = want.virial;
    expect(agrees(got, want, options().tolerance) << " for " << definitions_[k]);
    all_wanted.at_cutoff = std::max(all_wanted.at_cutoff, want.at_cutoff);
    for (std::size_t i = 0; i < system.atoms.size(); ++i)
      for (int c = 0; c < 3; ++c) all_wanted.gradient[i][c] += want.gradient[i][c];
  }

  if (!is_in_front_) all_got.gradient = all_wanted.gradient;
  // What is lost to rounding when a small force is added to a large one is not the bias's error.
  for (std::size_t i = 0; i < system.atoms.size() && is_in_front_; ++i) {
    oracle::Triple &got = all_got.gradient.emplace_back();
    for (int c = 0; c < 3; ++c) {
      const double before = forces_before_[3 * i + c];
      const double wanted = all_wanted.gradient[i][c];
      got[c] = (before - now.forces[3 * system.atoms[i].id + c]) / slope;
      if (std::abs(got[c] - wanted) * slope < 2e-15 * std::abs(before)) got[c] = wanted;
    }
  }
  if (judging) expect(agrees(all_got, all_wanted, options().tolerance) << " in the forces");
}

void Watcher::end_of_step()
{
  for (std::size_t k = 0; k < definitions_.size(); ++k)
    expect(simulation_.output_agrees('c' + std::to_string(k), definitions_[k]));
}

} // namespace lammps_test
