#include "support/structure_oracle.h"

namespace oracle {
namespace {

using Vector = std::array<Real, 3>;

const Real pi = std::acos(Real{-1});

Real square(Real x) { return x * x; }

Vector cross(const Vector &a, const Vector &b)
{
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Real dot(const Vector &a, const Vector &b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

struct Grid {
  Real first, spacing;
  int points;
  Real sigma;
  int reach; // In points.

  [[nodiscard]] Real at(int point) const { return first + point * spacing; }
  [[nodiscard]] Real weight(int point) const
  {
    return point % (points - 1) == 0 ? spacing / 2 : spacing;
  }
  [[nodiscard]] int below(Real x) const
  {
    return static_cast<int>(std::floor((x - first) / spacing));
  }
  [[nodiscard]] Real bell(int point, Real x) const
  {
    return std::exp(-square((at(point) - x) / sigma) / 2) / (std::sqrt(2 * pi) * sigma);
  }
};

Grid grid_of(Real first, Real last, Real points, Real sigma, Real sigmas)
{
  if (points == 0) points = std::ceil((last - first) / sigma) + 1;
  const Real spacing = (last - first) / (points - 1);
  return {first, spacing, static_cast<int>(points), sigma,
          static_cast<int>(sigmas * sigma / spacing)};
}

// The share of a pair at each point of the cosine, times the cosine's range.
std::vector<Real> cosine_shares(const Grid &grid, Real cosine)
{
  std::vector<Real> shares(grid.points);
  const Real x = grid.first == 0 ? std::abs(cosine) : cosine;
  const int end = grid.points - 1;
  for (int k = grid.below(x) - grid.reach; k <= grid.below(x) + grid.reach; ++k)
    shares.at(end - std::abs(end - std::abs(k))) +=
        (k == 0 || k == end ? 2 : 1) * grid.bell(k, x) * (1 - grid.first);
  return shares;
}

} // namespace

Real reach_of_entropy(const Definition &d)
{
  const int sigmas = d.word("local") == "yes" ? 0 : d.has("axis") ? 2 : 3;
  return d.number("radius", 0) + sigmas * d.number("sigma", 0);
}

Real pair_entropy(const Definition &d, const std::vector<Pair> &pairs, Real sites, Real density)
{
  const Real sigma = d.number("sigma", 0);
  const Real radius = d.number("radius", 0);
  const bool has_axes = d.has("axis");
  const Grid r = d.word("local") == "yes"
                     ? Grid{0, sigma, static_cast<int>(radius / sigma) + 1, sigma, 3}
                     : grid_of(0, radius, d.number("points", 0), sigma, has_axes ? 2 : 3);
  const Grid c = grid_of(d.word("updown") == "yes" ? 0 : -1, 1, d.number("cospoints", 0),
                         d.number("cossigma", 1), 2);
  const int columns = has_axes ? c.points : 1;

  std::vector<std::vector<Real>> count(r.points, std::vector<Real>(columns));
  for (const Pair &pair : pairs) {
    const std::vector<Real> shares =
        has_axes ? cosine_shares(c, pair.cosine) : std::vector<Real>{1};
    const int middle = r.below(pair.distance);
    for (int k = std::clamp(middle - r.reach, 1, r.points - 1);
         k <= std::min(middle + r.reach, r.points - 1); ++k)
      for (int m = 0; m < columns; ++m) count[k][m] += r.bell(k, pair.distance) * shares[m];
  }
  Real integral = 0;
  for (int k = 1; k < r.points; ++k)
    for (int m = 0; m < columns; ++m) {
      const Real g = count[k][m] / (4 * pi * density * sites * square(r.at(k)));
      integral += r.weight(k) * (has_axes ? c.weight(m) / (1 - c.first) : 1) * square(r.at(k)) *
                  (g < 1e-10 ? 1 : g * std::log(g) - g + 1);
    }
  return -2 * pi * density * integral;
}

Real torsion_match(const Definition &d, const Vector &first, const Vector &bond,
                   const Vector &second)
{
  // Minus the dihedral angle of the path along the first axis, the bond and the second axis.
  const Vector near = cross(first, bond);
  const Vector far = cross(bond, second);
  const Real degrees =
      -180 / pi *
      std::atan2(dot(cross(near, far), bond) / std::sqrt(dot(bond, bond)), dot(near, far));
  Real sum = 0;
  for (auto word = d.words.begin(); word != d.words.end(); ++word)
    if (*word == "kernel")
      sum += std::exp(
          -square(std::remainder(degrees - std::stold(word[1]), Real{360}) / std::stold(word[2])) /
          2);
  return sum;
}

} // namespace oracle
