#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpucoord {

// Each pair is stored from both ends.
struct PairList {
  std::string file;
  std::vector<std::int64_t> ids;   // Sorted. The other vectors go by position in this one.
  std::vector<long> first_line;    // Where the file first names the atom.
  std::vector<std::int64_t> first; // Atom k's partners are first[k] to first[k + 1].
  std::vector<int> partner;

  [[nodiscard]] std::size_t size() const { return partner.size() / 2; }
};

} // namespace gpucoord
