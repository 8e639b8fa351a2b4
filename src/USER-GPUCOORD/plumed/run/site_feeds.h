// Hands PLUMED our values by atom, takes its forces on them back, and writes the files that it
// would have written of them.
#pragma once

#include "plumed/run/kernel.h"
#include "plumed/run/site_writer.h"
#include "plumed/translate/rewriting.h"

namespace gpucoord {

class SiteFeeds {
public:
  // The factor is from the MD program's unit to PLUMED's.
  SiteFeeds(const Rewriting &rewriting, double length_to_plumed);

  // The time is that of one step, in PLUMED's unit.
  void open_files(const Rewriting &rewriting, const std::string &suffix, bool continues,
                  double time_of_step);

  // Once, since PLUMED keeps them.
  void give_pointers(const PlumedInstance &plumed);

  // Appends a flag for each export. `further_ids` are the further atoms that PLUMED asks for, in
  // rising order.
  void add_wants(const PlumedInstance &plumed, std::int64_t step,
                 const std::vector<std::int64_t> &further_ids, std::vector<char> &wants);

  [[nodiscard]] std::vector<std::int64_t> wanted_sizes() const;

  // The positions and the forces are by ID from 1, and include the further atoms.
  void hand_over(const Box &box, std::vector<Vec3d> &positions, std::vector<Vec3d> &forces);

  // For each array, the slope of the bias by each value, or nothing if it wasn't wanted.
  [[nodiscard]] std::vector<std::vector<double>> adjoints(const std::vector<Vec3d> &forces,
                                                          double force_to_md) const;

  void write_files() const;

private:
  struct Array {
    ArrayFeed feed;
    std::vector<double> value, force; // Of a vector.
    bool is_wanted = false;
  };

  std::vector<Array> arrays_;
  std::vector<SiteWriter> writers_;
  double length_to_plumed_;
  double time_of_step_ = 0;
  std::int64_t step_ = 0;
};

} // namespace gpucoord
