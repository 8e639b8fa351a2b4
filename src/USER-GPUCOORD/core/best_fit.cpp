#include "core/best_fit.h"

namespace gpucoord {

namespace {

using Quaternion = std::array<double, 4>;
using Matrix4 = std::array<Quaternion, 4>;

// By Jacobi's rotations. Each sweep doubles the digits, so ten are far more than enough.
Quaternion leading_eigenvector(Matrix4 matrix)
{
  constexpr int sweeps = 10;
  Matrix4 vectors{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  for (int turn = 0; turn < 16 * sweeps; ++turn) {
    const int p = turn / 4 % 4;
    const int q = turn % 4;
    const double diagonal = std::abs(matrix[p][p]) + std::abs(matrix[q][q]);
    if (p >= q || std::abs(matrix[p][q]) <= 1e-17 * diagonal) continue;
    const double angle = std::atan(2 * matrix[p][q] / (matrix[q][q] - matrix[p][p])) / 2;
    const auto rotate = [cosine = std::cos(angle), sine = std::sin(angle)](double &a, double &b) {
      const double turned = cosine * a - sine * b;
      b = sine * a + cosine * b;
      a = turned;
    };
    for (int k = 0; k < 4; ++k) rotate(matrix[p][k], matrix[q][k]);
    for (int k = 0; k < 4; ++k) rotate(matrix[k][p], matrix[k][q]);
    for (int k = 0; k < 4; ++k) rotate(vectors[p][k], vectors[q][k]);
  }
  int best = 0;
  for (int k = 1; k < 4; ++k)
    if (matrix[k][k] > matrix[best][best]) best = k;
  return vectors[best];
}

// Row a is the weighted sum of the positions, each times coordinate a of its reference point.
Axes correlation(const FitReference &reference, const std::vector<Vec3d> &positions)
{
  Axes rows{};
  for (std::size_t k = 0; k < positions.size(); ++k)
    for (int a = 0; a < 3; ++a)
      rows[a] += (positions[k] - positions[0]) * (reference.weights[k] * reference.points[k][a]);
  return rows;
}

} // namespace

Axes best_fit(const FitReference &reference, const std::vector<Vec3d> &positions)
{
  const auto [x, y, z] = correlation(reference, positions);
  const Quaternion q = leading_eigenvector({{{x.x + y.y + z.z, y.z - z.y, z.x - x.z, x.y - y.x},
                                             {y.z - z.y, x.x - y.y - z.z, x.y + y.x, z.x + x.z},
                                             {z.x - x.z, x.y + y.x, y.y - x.x - z.z, y.z + z.y},
                                             {x.y - y.x, z.x + x.z, y.z + z.y, z.z - x.x - y.y}}});
  const Vec3d axis{q[1], q[2], q[3]};
  Axes turned{};
  for (int k = 0; k < 3; ++k) {
    const Vec3d sideways = cross(axis, unit_vector(k)) * 2.0;
    turned[k] = unit_vector(k) + sideways * q[0] + cross(axis, sideways);
  }
  return turned;
}

// At the best fit, springs from the positions to the turned reference exert no torque. A move of
// the positions turns the reference so that this stays so.
std::vector<Vec3d> best_fit_backward(const FitReference &reference,
                                     const std::vector<Vec3d> &positions, const Axes &axes,
                                     const Axes &by_axis)
{
  const Axes rows = correlation(reference, positions);
  Vec3d torque{};
  Vec3d stiffness[3]{};
  for (int a = 0; a < 3; ++a) {
    torque += cross(axes[a], by_axis[a]);
    for (int b = 0; b < 3; ++b)
      stiffness[b] += unit_vector(b) * dot(axes[a], rows[a]) - rows[a] * axes[a][b];
  }
  Vec3d inverse[3];
  invert(stiffness, inverse);
  const Vec3d turn{dot(inverse[0], torque), dot(inverse[1], torque), dot(inverse[2], torque)};
  std::vector<Vec3d> gradients(positions.size());
  for (std::size_t k = 0; k < positions.size(); ++k)
    gradients[k] = cross(turn, along(axes, reference.points[k])) * reference.weights[k];
  return gradients;
}

} // namespace gpucoord
