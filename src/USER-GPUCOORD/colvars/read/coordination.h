// Reads the text of Colvars' sums over pairs. It makes no atom groups of Colvars', whose
// set-up is quadratic.
#pragma once

#include "neighbor/site_list.h"

#include <map>
#include <stdexcept>

namespace gpucoord {

// Why a component stays with Colvars, which also has the last word on what is an error.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// All that defines the sum.
struct CoordNum {
  enum class Kind : std::uint8_t {
    two_groups,
    one_group,
    two_centres,
    hydrogen_bond,
    inverse_distance
  };
  static constexpr const char *names[] = {"coordNum", "selfCoordNum", "groupCoord", "hBond",
                                          "distanceInv"};

  // It goes to the other ranks as bytes.
  struct Form {
    Kind kind{};
    bool is_centred = false; // The second group is, and for two_centres the first as well.
    bool has_cutoff3 = false;
    int n = 6, m = 12;
    double tolerance = 0;
    Vec3d r0{}, dummy{};
  } form;
  std::vector<IdRange> ids[2]; // Rising. The second is empty for one group, or a dummy atom.

  [[nodiscard]] bool has_centre_of_atoms() const
  {
    return (form.is_centred && id_count(ids[1]) > 1) ||
           (form.kind == Kind::two_centres && id_count(ids[0]) > 1);
  }

  // The component's value for this sum, and its slope by the sum.
  [[nodiscard]] std::pair<double, double> component_of(double sum) const
  {
    if (form.kind != Kind::inverse_distance) return {sum, 1};
    const auto pairs = static_cast<double>(id_count(ids[0]) * id_count(ids[1]));
    const double distance = std::pow(sum / pairs, -1.0 / form.n);
    return {distance, -distance / (form.n * sum)};
  }

  [[nodiscard]] auto tied() const
  {
    return std::tie(form.kind, form.is_centred, form.has_cutoff3, form.n, form.m, form.tolerance,
                    form.r0.x, form.r0.y, form.r0.z, form.dummy.x, form.dummy.y, form.dummy.z,
                    ids[0], ids[1]);
  }
  bool operator<(const CoordNum &other) const { return tied() < other.tied(); }
};

struct CoordNumText {
  std::string config;
  CoordNum sum{};
  std::vector<std::string> keys{}; // Those that have been looked up.
  bool keeps_pairs = false;        // Colvars would renew its list of them only now and then.

  // The same component on other atoms. A dummy atom stays.
  [[nodiscard]] CoordNumText with_atoms(const std::vector<SiteList> &groups) const;
};

class CoordNumReader {
public:
  // Throws an Obstacle for what we don't take over.
  CoordNumText read(CoordNum::Kind kind, const std::string &config);

private:
  struct Group {
    std::vector<int> ids; // Sorted. Empty for a dummy atom.
    std::vector<IdRange> ranges;
    Vec3d dummy;
  };

  const Group &group(const std::string &config);

  std::map<std::string, Group> groups_; // Many variables may name the same large group.
};

} // namespace gpucoord
