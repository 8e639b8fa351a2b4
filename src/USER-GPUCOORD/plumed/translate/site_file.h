// A file with a row for each site, which we write in PLUMED 2.9's place.
#pragma once

#include "graph/graph.h"
#include "ops/base/host_array.h"

#include <string>

namespace gpucoord {

// An array that comes to the host on the steps when it is wanted.
struct ExportedArray {
  std::shared_ptr<HostArray> host;
  Graph graph; // It ends in the export.
  std::int64_t size;

  // Throws if the numbers can't be exported.
  static ExportedArray of(Graph graph, HostArray contents = {});
};

struct SiteFile {
  enum class Format : std::uint8_t { values, cluster_indices, cluster_positions };

  Format format = Format::values;
  std::string name;
  std::int64_t stride = 1;
  double length_factor = 1; // From the MD program's unit.
  // The numbers, then the sites' positions, and then perhaps an origin.
  std::vector<ExportedArray> arrays;

  // For `values`.
  std::optional<int> precision;
  bool has_weights = false;
  bool skips_absent = false;
  bool has_unit_vectors = true; // Otherwise each is as long as its value.

  // For a cluster, whose sites are those that have a weight.
  int rank = 1;
  std::vector<std::int64_t> ids;
  double link_cutoff = 0; // If not zero, the cluster is made whole.
  double near_enough = 0; // Two sites are then taken to be in the same image.
};

} // namespace gpucoord
