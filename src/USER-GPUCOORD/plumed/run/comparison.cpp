#include "plumed/run/comparison.h"

#include "bias/temporary_folder.h"
#include "plumed/translate/differences.h"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace gpucoord {
namespace {

// Far above the rounding of either side, and far below the effect of any keyword.
constexpr double value_tolerance = 1e-7;
constexpr double gradient_tolerance = 1e-5;

struct Value {
  std::string name;
  const TranslatedValue *translated;
  double ours = 0;
  double steepness = 0; // The length of its gradient.
  double weight = 0;    // In the one sum whose gradient is compared.
};

// It prints the values, and has the weighted sum of them as its bias.
class ThrowawayPlumed {
public:
  ThrowawayPlumed(const ComparedInput &compared, const std::vector<Value> &values,
                  const Sample &sample)
      : sample_(sample), forces_(sample.ids.size())
  {
    // With one unit of energy on both sides, a SLOPE needs no conversion.
    MdUnits units = compared.units;
    units.energy_in_kj_per_mol = 1;
    units.tell(plumed_);
    start_probe(plumed_, static_cast<int>(sample.ids.size()));
    if (!compared.suffix.empty()) read("_SET_SUFFIX " + compared.suffix);
    for (const PlumedAction &action : compared.input.actions)
      read(action.name == "UNITS" ? action.line_without({"ENERGY="}) : action.text);
    Words names;
    Words weighted[3];
    for (const Value &value : values) {
      names.push_back(value.name);
      if (value.weight == 0) continue;
      weighted[0].push_back(value.name);
      weighted[1].emplace_back("0");
      weighted[2].push_back(exact_text(value.weight));
    }
    read("PRINT FMT=%.17g FILE={" + (folder_.path() / "values").string() +
         "} ARG=" + joined(names, ','));
    if (!weighted[0].empty())
      read("RESTRAINT ARG=" + joined(weighted[0], ',') + " AT=" + joined(weighted[1], ',') +
           " SLOPE=" + joined(weighted[2], ','));
  }

  double weighted_sum(const std::vector<Vec3d> &positions)
  {
    std::fill(forces_.begin(), forces_.end(), Vec3d{});
    plumed_.command("setStepLong", &step_);
    plumed_.command("setBox", sample_.box.edge);
    plumed_.command("setPositions", positions.data());
    plumed_.command("setMasses", sample_.masses.data());
    plumed_.command("setCharges", sample_.charges.data());
    plumed_.command("setForces", forces_.data());
    plumed_.command("setVirial", virial_);
    plumed_.command("prepareCalc");
    plumed_.command("performCalcNoUpdate");
    return plumed_.query<double>("getBias");
  }

  // These two are of the last weighted_sum().
  [[nodiscard]] const Gradient &forces() const { return forces_; }
  std::vector<double> values()
  {
    plumed_.command("update");
    std::fflush(nullptr);
    // The name may have gained the partition's suffix.
    std::ifstream rows(std::filesystem::directory_iterator(folder_.path())->path());
    std::string row;
    while (std::getline(rows, row) && starts_with(row, "#")) continue;
    std::vector<double> numbers;
    for (const std::string &word : split_words(row))
      numbers.push_back(std::strtod(word.c_str(), nullptr));
    if (!numbers.empty()) numbers.erase(numbers.begin()); // The time.
    return numbers;
  }

private:
  void read(const std::string &line) const
  {
    plumed_.command("readInputLine", line.substr(0, line.find('\n')).c_str());
  }

  const Sample &sample_;
  const long step_ = 0;
  Gradient forces_;
  double virial_[3][3]{};
  TemporaryFolder folder_;
  PlumedInstance plumed_;
};

class Comparer {
public:
  Comparer(const ComparedInput &compared, const Sample &sample, double length)
      : compared_(compared), sample_(sample), length_(length), terms_(list_values()),
        used_(sample.atoms_of(terms_)), ours_(terms_, used_)
  {
  }

  Comparison compare(bool with_gradients)
  {
    weigh(with_gradients);
    while (true) {
      ThrowawayPlumed theirs(compared_, values_, sample_);
      theirs.weighted_sum(sample_.positions);
      // A value that PLUMED can't form spoils the gradient of the others.
      const bool is_spoilt = compare_values(theirs.values());
      if (found_.result != Comparison::Result::same) return found_;
      if (is_spoilt) continue;
      if (with_gradients) compare_gradients(theirs);
      return found_;
    }
  }

private:
  std::vector<std::vector<Colvar>> list_values()
  {
    std::vector<std::vector<Colvar>> terms;
    for (const auto &[label, sum] : compared_.sums) {
      for (const TranslatedValue &value : sum.values) {
        values_.push_back({value.name_under(label), &value});
        terms.push_back(value.terms);
      }
    }
    return terms;
  }

  // So that each value's gradient counts alike, and two errors don't cancel.
  void weigh(bool with_gradients)
  {
    constexpr double golden_ratio = 0.6180339887;
    std::size_t k = 0;
    for (const auto &[label, sum] : compared_.sums) {
      bool is_idle = true;
      for (const std::size_t end = k + sum.values.size(); k < end; ++k) {
        Value &value = values_[k];
        std::vector<double> alone(values_.size());
        alone[k] = value.translated->factor;
        const Gradient gradient = ours_.gradient(alone);
        value.ours = value.translated->factor * ours_.values()[k] + value.translated->offset;
        value.steepness = norm(gradient);
        const double flat = 1e-5 * (std::abs(value.ours) + 1e-2) / length_;
        is_idle = is_idle && value.steepness < flat;
        if (with_gradients)
          value.weight = (1 + std::fmod(golden_ratio * k, 1)) / (value.steepness + flat);
      }
      if (is_idle) found_.idle.insert(label);
    }
  }

  // Returns whether it has taken a value out of the weighted sum.
  bool compare_values(const std::vector<double> &theirs)
  {
    if (theirs.size() != values_.size()) {
      note(Comparison::Result::different, "this PLUMED's action has other values");
      return false;
    }
    bool has_dropped = false;
    for (std::size_t k = 0; k < values_.size(); ++k) {
      Value &value = values_[k];
      const double scale = std::abs(value.ours) + value.steepness * length_ +
                           1e-5 * (1 + std::abs(value.translated->offset));
      if (is_beyond_plumed(terms_[k][0].reduction, ours_.values()[k], theirs[k], compared_.is_2_10))
        has_dropped = std::exchange(value.weight, 0) != 0 || has_dropped;
      else if (!(std::abs(value.ours - theirs[k]) <= value_tolerance * scale))
        note(Comparison::Result::different, "this PLUMED's " + value.name + " is " +
                                                exact_text(theirs[k]) + " and ours " +
                                                exact_text(value.ours));
    }
    return has_dropped;
  }

  void compare_gradients(ThrowawayPlumed &theirs)
  {
    std::vector<double> weights;
    weights.reserve(values_.size());
    for (const Value &value : values_) weights.push_back(value.weight * value.translated->factor);
    const Gradient of_used = ours_.gradient(weights);
    Gradient ours(sample_.ids.size());
    for (std::size_t k = 0; k < of_used.size(); ++k) ours[used_.ids[k] - 1] = of_used[k];
    Gradient direction = theirs.forces();
    for (std::size_t k = 0; k < ours.size(); ++k) direction[k] += ours[k];
    const double gap = norm(direction);
    if (gap <= gradient_tolerance) return;

    // The slope of PLUMED's own value, along the difference, says who is right.
    direction = normalised(std::isfinite(gap) ? direction : ours);
    const double our_slope = dot(ours, direction);
    const double their_slope = -dot(theirs.forces(), direction);
    const double allowed = std::isfinite(gap) ? 0.1 * gap : 1e-3 * norm(ours);
    const auto value_at = [&](const std::vector<Vec3d> &at) { return theirs.weighted_sum(at); };
    bool is_ours = false;
    // A pair that crosses a sharp cutoff spoils one step, but hardly both.
    for (const double step : {1e-4 * length_, 1e-6 * length_})
      is_ours =
          is_ours || std::abs(central_difference(value_at, sample_.positions, direction, step) -
                              our_slope) <= allowed;
    note(is_ours ? Comparison::Result::same_slopes : Comparison::Result::different,
         "along one direction, this PLUMED's gradient is " + exact_text(their_slope) +
             " and ours " + exact_text(our_slope));
  }

  void note(Comparison::Result result, const std::string &detail)
  {
    if (found_.result != Comparison::Result::same) return;
    found_.result = result;
    found_.detail = detail;
  }

  const ComparedInput &compared_;
  const Sample &sample_;
  double length_;
  std::vector<Value> values_;
  std::vector<std::vector<Colvar>> terms_;
  Sample used_;
  SpotCheck ours_;
  Comparison found_;
};

} // namespace

Comparison compare_with_plumed(const ComparedInput &compared, const Sample &sample, double length,
                               bool with_gradients)
{
  return Comparer(compared, sample, length).compare(with_gradients);
}

} // namespace gpucoord
