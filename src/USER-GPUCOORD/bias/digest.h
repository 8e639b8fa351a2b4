#pragma once

#include <cstdint>
#include <string_view>

namespace gpucoord {

// FNV-1a, since std::hash may differ between the builds that write and read a restart file.
inline std::uint64_t digest_of(std::string_view bytes)
{
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

} // namespace gpucoord
