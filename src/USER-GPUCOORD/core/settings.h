// What a user can ask for, and the parsers of the computes' arguments.
#pragma once

#include "core/arguments.h"
#include "core/frame.h"
#include "core/switching.h"

#include <cstdint>
#include <string>

namespace gpucoord {

enum class Role : std::uint8_t { absent, atoms, centre, point };
enum class Path : std::uint8_t { automatic, tiles, points };
enum class Device : std::uint8_t { automatic, cpu, gpu };

// One side of the pairs.
struct GroupSettings {
  Role role = Role::absent;
  std::string name;
  int bit = 0;
  Vec3d point{};

  [[nodiscard]] bool has_members() const { return role == Role::atoms || role == Role::centre; }
};

struct GroupPair {
  GroupSettings side[2];
  bool equal_weights = false;
  bool exclude_molecules = false;

  [[nodiscard]] bool within_one_group() const { return side[1].role == Role::absent; }
  [[nodiscard]] Needs needs() const;
};

struct Reduction {
  enum class Kind : std::uint8_t { sum, mean, lessthan, morethan, moment, softmax, softmin };
  Kind kind = Kind::sum;
  Switch threshold; // For lessthan and morethan, with r0 = N0 and cutoff = nmax.
  int order = 0;    // For moment.
  double width = 0; // For softmax and softmin.

  [[nodiscard]] bool is_linear() const { return kind == Kind::sum || kind == Kind::mean; }
};

struct CoordinationSettings {
  GroupPair groups;
  std::string pair_file;
  Switch function;
  Reduction reduction;
  bool mixed = false;
  Path path = Path::automatic;
  Device device = Device::automatic;
};

struct DistanceSettings {
  GroupPair groups;
  int component = -1; // An axis, or -1 for the distance itself.
  Device device = Device::automatic;
};

// `arguments` start after the style's name. Group bits are left for the caller to fill in.
CoordinationSettings parse_coordination(const std::string &group, Arguments arguments);
DistanceSettings parse_distance(const std::string &group, Arguments arguments);

} // namespace gpucoord
