#include "lammps/script_variables.h"

#include "input.h"
#include "lammps.h"
#include "memory.h"

#include <cstring>

namespace gpucoord {

std::string substitute_variables(const LAMMPS_NS::LAMMPS *lmp, const std::string &word)
{
  // LAMMPS would refuse a lone apostrophe, which a comment may hold.
  if (word.find('$') == std::string::npos) return word;
  // LAMMPS grows these with its own allocator.
  struct Buffer {
    Buffer(LAMMPS_NS::Memory &owner, const std::string &start)
        : memory(owner), size(static_cast<int>(start.size()) + 1),
          text(static_cast<char *>(memory.smalloc(size, "gpucoord:word")))
    {
      std::memcpy(text, start.c_str(), size);
    }
    ~Buffer() { memory.sfree(text); }

    LAMMPS_NS::Memory &memory;
    int size;
    char *text;
  } line(*lmp->memory, word), work(*lmp->memory, word);
  lmp->input->substitute(line.text, work.text, line.size, work.size, 0);
  return line.text;
}

} // namespace gpucoord
