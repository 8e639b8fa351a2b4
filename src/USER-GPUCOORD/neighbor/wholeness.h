// Whether the image flags keep a centre's atoms together, and whether a chain of nearest images
// does.
#pragma once

#include "core/box.h"

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace gpucoord {

struct Wholeness {
  bool by_flags = true;
  bool by_chain = true;
};

// The images that bonds give to atoms.
class BondedImages {
public:
  struct Atom {
    std::int64_t id;
    Vec3d position;
  };
  struct Bond {
    std::int64_t first, second;
  };

  BondedImages(const Box &box, const std::vector<Atom> &atoms, const std::vector<Bond> &bonds);

  // Empty unless these atoms are of one molecule, which doesn't join its own periodic image.
  [[nodiscard]] std::vector<Vec3d> positions_of(const std::vector<std::int64_t> &ids) const;

private:
  std::unordered_map<std::int64_t, std::size_t> index_;
  std::vector<Vec3d> position_;
  std::vector<std::size_t> molecule_; // The index of its first atom.
  std::vector<char> is_endless_;      // By molecule.
};

// A centre's atoms, taken out of the box in both ways.
class UnwrappedCentre {
public:
  // The positions are unwrapped by the flags, and in the order of the chain.
  UnwrappedCentre(const Lattice &lattice, const NearestImage &nearest, std::vector<Vec3d> flagged);

  [[nodiscard]] bool both_agree() const { return same_images(flagged_, chained_); }

  // Against positions that are known to be whole.
  [[nodiscard]] Wholeness judge(const std::vector<Vec3d> &whole) const;

  // Against the most compact images, along each axis on which a gap stands out as the outside.
  [[nodiscard]] Wholeness judge() const;

private:
  [[nodiscard]] bool same_images(const std::vector<Vec3d> &a, const std::vector<Vec3d> &b) const;

  Lattice lattice_;
  std::vector<Vec3d> flagged_, chained_;
};

} // namespace gpucoord
