// Small plugins under the names that studies LOAD, as test_plumed_loaded.py loads them.
// They have the change that $CHANGE names.
#include "bias/ReweightBase.h"
#include "colvar/Colvar.h"
#include "config/version.h"
#include "core/ActionRegister.h"

#include <cstdlib>

namespace PLMD {

// A pair entropy, or with ACTIVE_Q a Debye peak.
class OfDistances : public Colvar {
public:
  static void registerKeywords(Keywords &keys) // NOLINT(readability-identifier-naming)
  {
    Colvar::registerKeywords(keys);
    keys.add("atoms", "ATOMS", "the atoms");
    keys.add("atoms", "ATOMS1", "the same");
    for (const char *key : {"MAXR", "SIGMA", "NHIST", "CUTOFF", "ACTIVE_Q"})
      keys.add("optional", key, "a number");
    keys.addOutputComponent("ds", "default", "a peak");
#if PLUMED_VERSION_MINOR >= 10
    keys.setValueDescription("the value");
#endif
  }

  explicit OfDistances(const ActionOptions &options) : PLUMED_COLVAR_INIT(options)
  {
    std::vector<AtomNumber> atoms;
    for (const char *key : {"ATOMS", "ATOMS1"})
      if (atoms.empty()) parseAtomList(key, atoms);
    parse("MAXR", reach_);
    parse("CUTOFF", reach_);
    parse("SIGMA", sigma_);
    parse("NHIST", points_);
    parse("ACTIVE_Q", wave_number_);
    checkRead();
    if (wave_number_.empty()) {
      addValueWithDerivatives();
      setNotPeriodic();
    } else {
      addComponentWithDerivatives("ds-" + wave_number_);
      componentIsNotPeriodic("ds-" + wave_number_);
    }
    requestAtoms(atoms);
  }

  void calculate() override
  {
    std::vector<double> distances;
    for_each_pair(
        [&](unsigned /*i*/, unsigned /*j*/, const Vector &d) { distances.push_back(d.modulo()); });
    std::vector<double> slopes(distances.size());
    double by_log_volume = 0;
    Value *value = getPntrToComponent(0);
    value->set(wave_number_.empty() ? entropy(distances, slopes, by_log_volume)
                                    : debye(distances, slopes));
    Tensor virial = -by_log_volume * Tensor::identity();
    auto slope = slopes.begin();
    for_each_pair([&](unsigned i, unsigned j, const Vector &d) {
      const Vector gradient = d * (*slope++ / d.modulo());
      setAtomsDerivatives(value, static_cast<int>(i), -1.0 * gradient);
      setAtomsDerivatives(value, static_cast<int>(j), gradient);
      virial -= Tensor(d, gradient);
    });
    setBoxDerivatives(value, virial);
  }

private:
  template <class Use> void for_each_pair(const Use &use)
  {
    for (unsigned i = 0; i < getNumberOfAtoms(); ++i)
      for (unsigned j = 0; j < i; ++j) use(i, j, pbcDistance(getPosition(i), getPosition(j)));
  }

  double debye(const std::vector<double> &distances, std::vector<double> &slopes) const
  {
    const double q = std::stod(wave_number_);
    const double w = pi / reach_;
    double sum = 1;
    for (std::size_t k = 0; k < distances.size(); ++k) {
      const double r = distances[k];
      if (r >= reach_) continue;
      const double scale = 2 / (getNumberOfAtoms() * q * w * r * r);
      const double term = scale * std::sin(q * r) * std::sin(w * r);
      sum += term;
      slopes[k] =
          scale * (q * std::cos(q * r) * std::sin(w * r) + w * std::sin(q * r) * std::cos(w * r)) -
          2 * term / r;
    }
    return sum;
  }

  double entropy(const std::vector<double> &distances, std::vector<double> &slopes,
                 double &by_log_volume) const
  {
    const double spacing = reach_ / (points_ - 1);
    const double sigmas = change_ == "narrow" ? 2 : 3;
    const double density = getNumberOfAtoms() / getBox().determinant();
    double sum = 0;
    for (int point = 1; point < points_; ++point) {
      const double at = point * spacing;
      const auto bell = [&](double r) {
        const double away = std::floor(r / spacing) - point;
        const bool counts =
            r < reach_ + 3 * sigma_ && (std::abs(away) <= std::floor(sigmas * sigma_ / spacing) ||
                                        (away > 0 && point == points_ - 1));
        return counts ? std::exp(-0.5 * std::pow((r - at) / sigma_, 2)) /
                            (std::sqrt(2 * pi) * sigma_ * 2 * pi * density * getNumberOfAtoms() *
                             at * at)
                      : 0;
      };
      double g = 0;
      for (const double r : distances) g += bell(r);
      const double weight =
          -2 * pi * density * at * at * (point == points_ - 1 ? spacing / 2 : spacing);
      if (g < 1e-10) g = 0;
      const double log = g > 0 ? std::log(g) : 0;
      sum += weight * (g * log - g + 1);
      by_log_volume += weight * (g - 1);
      for (std::size_t k = 0; k < distances.size(); ++k)
        slopes[k] += weight * log * bell(distances[k]) * (at - distances[k]) / (sigma_ * sigma_);
    }
    return sum;
  }

  std::string change_ = std::getenv("CHANGE");
  std::string wave_number_;
  double reach_ = 0;
  double sigma_ = 0;
  int points_ = 0;
};

using Entropy = OfDistances;
PLUMED_REGISTER_ACTION(Entropy, "PAIRENTROPY")
using Debye = OfDistances;
PLUMED_REGISTER_ACTION(Debye, "DEBYE_STRUCTURE_FACTOR")

// For two arguments.
class GeometricWeight : public bias::ReweightBase {
public:
  static void registerKeywords(Keywords &keys) // NOLINT(readability-identifier-naming)
  {
    ReweightBase::registerKeywords(keys);
    keys.use("ARG");
  }

  explicit GeometricWeight(const ActionOptions &options) : Action(options), ReweightBase(options) {}

  [[nodiscard]] bool checkNeedsGradients() const override { return true; }

  double getLogWeight() override
  {
    return std::log(getProjection(0, 0) * getProjection(1, 1) - std::pow(getProjection(0, 1), 2)) /
           2;
  }
};
PLUMED_REGISTER_ACTION(GeometricWeight, "REWEIGHT_GEOMFES")

} // namespace PLMD
