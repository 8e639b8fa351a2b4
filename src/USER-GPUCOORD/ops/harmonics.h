// Steinhardt's q_l: the length of the mean over a site's bonds of the spherical harmonics of degree
// l.
//
// The harmonics are real, and are polynomials in the bond's direction: the m-th derivative of
// Legendre's P_l(z) times the two parts of (x + iy)^m. So a bond along z is no special case.
#pragma once

#include "ops/base/bond_sum.h"

namespace gpucoord {

constexpr int highest_degree = 12;

// Loops run to `most`, over a table that is zero past the degree. Q6 is by far the most used, and
// has kernels that know their degree `exactly`.
template <int most, bool exactly = false, class Number = double>
class Harmonics : public OfSeparation {
public:
  using Real = Number;

  static constexpr Kernel kernel{std::is_same_v<Real, float> ? "q6 in float"
                                 : exactly                   ? "q6"
                                 : most == highest_degree    ? "high harmonics"
                                                             : "harmonics",
                                 Role::bond_evaluator};
  static constexpr int capacity = 2 * most + 1;

  // With a scale of 1, a single bond has q_l = 1.
  Harmonics(int l, double scale) : degree_(l)
  {
    double power[most + 2]{}; // The coefficients of P_l, and then of its derivatives.
    power[l] = 1;
    for (int k = 1; k <= l; ++k) power[l] *= (2.0 * k - 1) / k;
    for (int k = l; k >= 2; k -= 2)
      power[k - 2] = -power[k] * k * (k - 1) / ((l - k + 2) * (l + k - 1));
    double ratio = 1; // (l - m)! / (l + m)!
    for (int m = 0; m <= l; ++m) {
      norm_[m] = scale * std::sqrt(m == 0 ? 1 : 2 * ratio);
      for (int k = l - m; k >= 0; k -= 2) legendre_[m][k / 2] = static_cast<Real>(power[k]);
      for (int k = 0; k <= l; ++k) power[k] = (k + 1) * power[k + 1];
      if (m < l) ratio /= (l - m) * (l + m + 1);
    }
  }

  [[nodiscard]] GPUCOORD_INLINE int width() const { return 2 * degree() + 1; }
  [[nodiscard]] GPUCOORD_INLINE int parity() const { return degree() % 2 == 0 ? 1 : -1; }

  template <class V> GPUCOORD_INLINE void add(const Bond<V> &bond, V share, V *sum) const
  {
    const Vec3<V> u = bond.direction();
    sum[0] += share * derivative(0, u.z);
    V real = share;
    V imaginary{};
    GPUCOORD_UNROLL_FULLY
    for (int m = 1; m <= most; ++m) {
      turn(u, real, imaginary);
      const V height = derivative(m, u.z);
      sum[2 * m - 1] += height * real;
      sum[2 * m] += height * imaginary;
    }
  }

  template <class V>
  GPUCOORD_INLINE Projection<V> project(const Bond<V> &bond, const V *adjoint) const
  {
    const Vec3<V> u = bond.direction();
    V next = derivative(1, u.z);
    V value = adjoint[0] * derivative(0, u.z);
    Vec3<V> gradient{V{}, V{}, adjoint[0] * next};
    V real = splat<V>(1);
    V imaginary{};
    GPUCOORD_UNROLL_FULLY
    for (int m = 1; m <= most; ++m) {
      const V cosine = adjoint[2 * m - 1];
      const V sine = adjoint[2 * m];
      const V height = next;
      next = m < most ? derivative(m + 1, u.z) : V{};
      const V by_x = cosine * real + sine * imaginary;
      const V by_y = sine * real - cosine * imaginary;
      const V round = by_x * u.x + by_y * u.y;
      const V steepness = static_cast<Real>(m) * height;
      value += height * round;
      gradient += {steepness * by_x, steepness * by_y, next * round};
      turn(u, real, imaginary);
    }
    return {value, bond.across(gradient)};
  }

  [[nodiscard]] GPUCOORD_INLINE double finish(const SiteSums &site) const
  {
    normalise(site.sum);
    return scale_vector<capacity>(site.sum, width(), site.per_count());
  }

  GPUCOORD_INLINE void backward(const SiteSums &site, double value,
                                const SiteAdjoints &adjoint) const
  {
    scale_vector_backward<capacity>(site.sum, width(), site.per_count(), value, adjoint);
    normalise(adjoint.sum);
  }

private:
  [[nodiscard]] GPUCOORD_INLINE int degree() const { return exactly ? most : degree_; }

  // The norms wait until a site's bonds have been added up.
  GPUCOORD_INLINE void normalise(double *numbers) const
  {
    for_each_sum<capacity>(width(),
                           [&](int k) GPUCOORD_LAMBDA { numbers[k] *= norm_[(k + 1) / 2]; });
  }

  // Multiplies by x + iy.
  template <class V> static GPUCOORD_INLINE void turn(const Vec3<V> &u, V &real, V &imaginary)
  {
    const V turned = real * u.x - imaginary * u.y;
    imaginary = real * u.y + imaginary * u.x;
    real = turned;
  }

  template <class V> [[nodiscard]] GPUCOORD_INLINE V derivative(int m, V z) const
  {
    V sum = splat<V>(legendre_[m][(most - m) / 2]);
    GPUCOORD_UNROLL_FULLY
    for (int k = (most - m) / 2 - 1; k >= 0; --k) sum = sum * (z * z) + legendre_[m][k];
    return ((degree() - m) & 1) != 0 ? sum * z : sum;
  }

  int degree_;
  double norm_[most + 1]{};
  Real legendre_[most + 1][most / 2 + 1]{}; // By m, and by power of z^2.
};

struct Steinhardt {
  static constexpr int usual_degree = 6; // Up to this, the sums fit in registers.

  Switch function;
  int degree;
  double scale = 1; // Which is Steinhardt's normalisation.

  [[nodiscard]] auto tied() const { return std::tuple(function.tied(), degree, scale); }

  void describe(Traits &made, const InputTraits &inputs) const
  {
    if (degree < 1 || degree > highest_degree)
      throw Failure("the degree must be from 1 to " + std::to_string(highest_degree));
    describe_directed_bonds(function, made, inputs);
    made.vector_width = 2 * degree + 1;
    made.own.citation =
        "Bond order: Steinhardt, Nelson and Ronchetti, Phys. Rev. B 28, 784 (1983), "
        "doi:10.1103/PhysRevB.28.784";
  }

  [[nodiscard]] std::string words(const InputNames &inputs) const
  {
    return "q" + std::to_string(degree) + (scale != 1 ? setting("times", scale) : "") +
           words_for_bonds(function, inputs);
  }

  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const
  {
    // Other degrees vanish on common lattices, where float would leave noise for a direction.
    const Shell shell = degree == usual_degree && setup.wants_float()
                            ? Shell(Harmonics<usual_degree, true, float>(degree, scale))
                        : degree == usual_degree
                            ? Shell(Harmonics<usual_degree, true>(degree, scale))
                        : degree < usual_degree ? Shell(Harmonics<usual_degree>(degree, scale))
                                                : Shell(Harmonics<highest_degree>(degree, scale));
    return std::make_unique<BondSum>(setup, function, std::vector{shell});
  }
};

namespace registered {
using harmonics = List<Harmonics<Steinhardt::usual_degree, true>,
                       Harmonics<Steinhardt::usual_degree, true, float>,
                       Harmonics<Steinhardt::usual_degree>, Harmonics<highest_degree>>;
}

} // namespace gpucoord
