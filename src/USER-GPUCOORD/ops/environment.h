// The overlap of a site's neighbours with reference environments, each neighbour a Gaussian, and
// the soft maximum over those.
#pragma once

#include "ops/base/bond_sum.h"
#include "ops/base/cubic_environment.h"
#include "ops/base/turned.h"

#include <algorithm>

namespace gpucoord {

constexpr int most_references = 64;

// Its table has, for each reference: the number of its points, what each counts for, and the
// points. The usual one reference has kernels of its own, which keep its sum in a register.
template <int most, class Number = double> struct Environment : OfSeparation {
  using Real = Number;

  static constexpr Kernel kernel{std::is_same_v<Real, float> ? "environments in float"
                                 : most == 1                 ? "environment"
                                                             : "environments",
                                 Role::bond_evaluator};
  static constexpr int capacity = most;
  static constexpr const char *turned_name = "turned environments";

  int references;
  double sharpness; // 1 / (4 sigma^2)
  double lambda;
  bool centrosymmetric;

  [[nodiscard]] GPUCOORD_INLINE int width() const { return most == 1 ? 1 : references; }
  [[nodiscard]] GPUCOORD_INLINE int parity() const { return centrosymmetric ? 1 : 0; }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    const double *table = bond.table;
    for (int k = 0; k < width(); ++k) sum[k] += share * overlap(bond.separation, table).value;
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const double *table = bond.table;
    Projection<V> total{};
    for (int k = 0; k < width(); ++k) {
      const Projection<V> one = overlap(bond.separation, table);
      total.value += one.value * adjoint[k];
      total.gradient += one.gradient * adjoint[k];
    }
    return total;
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    if (width() == 1) return site.sum[0];
    double peak = site.sum[0];
    for (int k = 1; k < width(); ++k) peak = greater(peak, site.sum[k]);
    double total = 0;
    for (int k = 0; k < width(); ++k) total += std::exp(lambda * (site.sum[k] - peak));
    return peak + std::log(total) / lambda;
  }

  GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                const SiteAdjoints &adjoint) const
  {
    for (int k = 0; k < width(); ++k)
      adjoint.sum[k] = adjoint.value * std::exp(lambda * (site.sum[k] - value));
    adjoint.count = 0;
  }

private:
  // With the reference at `table`, which moves on to the next.
  template <class V>
  GPUCOORD_INLINE Projection<V> overlap(const Vec3<V> &separation, const double *&table) const
  {
    const auto points = static_cast<int>(table[0]);
    const auto worth = static_cast<Real>(table[1]);
    table += 2;
    Projection<V> sum{};
    for (int k = 0; k < points; ++k, table += 3) {
      const Vec3<V> miss = separation - as<V>(Vec3d{table[0], table[1], table[2]});
      const V gaussian = Lanes<V>::inline_decay(norm2(miss) * static_cast<Real>(sharpness));
      sum.value += gaussian;
      sum.gradient += miss * gaussian;
    }
    return {sum.value * worth, sum.gradient * splat<V>(-2 * sharpness * worth)};
  }
};

// A neighbour's place in a reference environment. One of kind k is matched by the neighbours of
// input k + 1, and one whose kind is negative by none.
struct ReferencePoint {
  Vec3d position;
  int kind = 0;

  [[nodiscard]] auto tied() const { return std::tie(position.x, position.y, position.z, kind); }
  bool operator==(const ReferencePoint &other) const { return tied() == other.tied(); }
};
using Reference = std::vector<ReferencePoint>;

struct EnvironmentSimilarity {
  Switch function;
  std::vector<Reference> references;
  double sigma;
  double lambda;
  bool is_turned = false; // Its inputs then have the axes of a frame.

  [[nodiscard]] auto tied() const
  {
    return std::tuple(function.tied(), references, sigma, lambda, is_turned);
  }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    if (references.empty() || references.size() > most_references)
      throw Failure("there must be from 1 to " + std::to_string(most_references) +
                    " reference environments");
    if (!(sigma > 0) || !(lambda > 0)) throw Failure("sigma and lambda must be positive");
    if (inputs.size() < 2) throw Failure("no neighbour is of a kind that the references have");
    for (const Reference &reference : references) {
      if (reference.empty()) throw Failure("a reference environment has no neighbour");
      made.own.table_size += 2 + 3 * reference.size();
    }
    describe_directed_bonds(function, made, inputs);
    made.has_axes = made.has_axes || !is_turned;
    made.own.citation = "Environment similarity: Piaggi and Parrinello, J. Chem. Phys. 150, 244119 "
                        "(2019), doi:10.1063/1.5102104";
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return "the similarity to " + std::to_string(references.size()) + " environment(s)" +
           setting("sigma", sigma) + (references.size() > 1 ? setting("lambda", lambda) : "") +
           words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    const int kinds = count_of(setup.inputs) - 1;
    bool in_float = setup.wants_float() && !is_turned;
    // The cubic form gains more than float does.
    for (int kind = 0; kind < kinds; ++kind)
      if (cubic<double>(kind) && !cubic<float>(kind)) in_float = false;
    std::vector<Shell> shells;
    shells.reserve(kinds);
    for (int kind = 0; kind < kinds; ++kind) shells.push_back(shell_of(kind, in_float));
    return std::make_unique<BondSum>(setup, function, std::move(shells));
  }

  [[nodiscard]] double sharpness() const { return 0.25 / (sigma * sigma); }

  // All shells of a node share its last steps, which are the same for all evaluators of one
  // reference.
  template <class Real> [[nodiscard]] std::optional<CubicEnvironment<Real>> cubic(int kind) const
  {
    if (references.size() > 1) return {};
    std::vector<Vec3d> points;
    for (const ReferencePoint &point : references[0])
      if (point.kind == kind) points.push_back(point.position);
    return CubicEnvironment<Real>::of(
        points, sharpness(), 1 / static_cast<double>(references[0].size()), function.reach());
  }

  [[nodiscard]] Shell shell_of(int kind, bool in_float = false) const
  {
    Environment<most_references> environment{{}, count_of(references), sharpness(), lambda, true};
    std::vector<double> table;
    for (const Reference &reference : references) {
      const std::size_t first = table.size();
      table.insert(table.end(), {0, 1 / static_cast<double>(reference.size())});
      for (const ReferencePoint &point : reference) {
        if (point.kind != kind) continue;
        ++table[first];
        table.insert(table.end(), {point.position.x, point.position.y, point.position.z});
        const ReferencePoint opposite{point.position * -1.0, kind};
        if (std::count(reference.begin(), reference.end(), point) !=
            std::count(reference.begin(), reference.end(), opposite))
          environment.centrosymmetric = false;
      }
    }
    if (is_turned) return Shell(Turned<decltype(environment)>{{}, environment}, std::move(table));
    if (in_float) {
      if (const auto evaluator = cubic<float>(kind)) return Shell(*evaluator);
      return Shell(
          Environment<most_references, float>{
              {}, environment.references, sharpness(), lambda, environment.centrosymmetric},
          std::move(table));
    }
    if (const auto evaluator = cubic<double>(kind)) return Shell(*evaluator);
    if (references.size() > 1) return Shell(environment, std::move(table));
    return Shell(Environment<1>{{}, 1, sharpness(), lambda, environment.centrosymmetric},
                 std::move(table));
  }
};

namespace registered {
using environment =
    List<CubicEnvironment<double>, CubicEnvironment<float>, Environment<most_references, float>,
         Environment<1>, Environment<most_references>, Turned<Environment<most_references>>>;
}

} // namespace gpucoord
