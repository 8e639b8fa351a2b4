#include "bias/restart_record.h"

#include "core/failure.h"

#include <cstring>

namespace gpucoord {

std::vector<double> RestartRecord::write() const
{
  return {version,      static_cast<double>(bias_code),
          work.total,   work.started ? 1.0 : 0.0,
          work.last[0], work.last[1],
          work.last[2]};
}

RestartRecord RestartRecord::read(const char *bytes)
{
  const auto number = [&](std::size_t k) {
    double value = 0;
    std::memcpy(&value, bytes + k * sizeof value, sizeof value);
    return value;
  };
  if (number(0) != version)
    throw Failure("its restart record has version " + format_number(number(0)) +
                  ", and this USER-GPUCOORD reads only version " + std::to_string(version) +
                  ": use a newer release");
  return {static_cast<int>(number(1)),
          {number(2), number(3) != 0, {number(4), number(5), number(6)}}};
}

} // namespace gpucoord
