// Evaluates the steps of a construction that some of its places need, forward and backward.
#pragma once

#include "core/best_fit.h"
#include "core/pair_term.h"
#include "neighbor/construction.h"

namespace gpucoord {

class ConstructionPass {
public:
  ConstructionPass(std::shared_ptr<const Construction> construction,
                   const std::vector<int> &wanted);

  // Sorted. The vectors for atoms below are in this order.
  [[nodiscard]] const std::vector<std::int64_t> &atom_ids() const { return atom_ids_; }

  // Throws if a place is undefined.
  void forward(const std::vector<Vec3d> &atoms, Box box);
  [[nodiscard]] const Vec3d &place(int step) const { return place_[step]; }

  void add_gradient(int step, const Vec3d &gradient) { gradient_[step] += gradient; }
  // Returns the gradients by the atoms, and clears the others. A sum over pairs has the virial of a
  // strain that carries its points along, so this adds what the places do otherwise.
  std::vector<Vec3d> backward(double (&virial)[virial_size]);

private:
  using Step = Construction::Step;
  using Kind = Construction::Kind;
  struct Phases;
  struct Triangle;

  void form(int number, const NearestImage &nearest);
  void hand_back(int number, double (&virial)[virial_size]);
  void hand_back_axes(int number, double (&virial)[virial_size]);
  [[nodiscard]] double share(const Step &centre, std::size_t member) const;
  [[nodiscard]] double total_share(const Step &centre) const;
  [[nodiscard]] Phases phases_of(const Step &centre) const;
  [[nodiscard]] Triangle triangle_of(const Step &step) const;
  [[nodiscard]] std::vector<Vec3d> inputs_of(const Step &step) const;
  [[nodiscard]] static Axes three_from(const std::vector<Vec3d> &vectors, int first)
  {
    return {vectors[first], vectors[first + 1], vectors[first + 2]};
  }

  std::shared_ptr<const Construction> construction_;
  std::vector<std::int64_t> atom_ids_;
  std::vector<int> atom_steps_, other_steps_;
  std::vector<Vec3d> place_, gradient_; // By step, as is the mass.
  std::vector<double> mass_;
  Vec3d edge_[3]{};
  Vec3d per_edge_[3]{}; // The rows of their inverse.
};

} // namespace gpucoord
