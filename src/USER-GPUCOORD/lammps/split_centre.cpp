#include "lammps/split_centre.h"

#include "lammps/atom_access.h"
#include "lammps/errors.h"

#include <algorithm>

namespace gpucoord {

using LAMMPS_NS::LAMMPS;

namespace {

// The width of the shortest stretch that holds all of a group's nearest images, from above, or
// infinite if no gap stands out as the group's outside. All in box lengths. Collective.
double compact_extent(const std::vector<double> &places, Communicator &ranks)
{
  constexpr int slices = 64;
  std::vector<double> filled(slices);
  for (const double u : places) filled[static_cast<int>((u - std::floor(u)) * slices) % slices] = 1;
  ranks.sum(filled.data(), slices);
  const auto is_filled = [](double count) { return count > 0; };
  std::rotate(filled.begin(), std::find_if(filled.begin(), filled.end(), is_filled), filled.end());
  std::vector<int> gaps(2);
  for (const double count : filled) {
    if (is_filled(count))
      gaps.push_back(0);
    else
      ++gaps.back();
  }
  std::sort(gaps.rbegin(), gaps.rend());
  const bool stands_out = gaps[0] >= slices / 2 - 1 || gaps[0] >= 2 * gaps[1] + slices / 16;
  return stands_out ? 1 - static_cast<double>(gaps[0]) / slices : HUGE_VAL;
}

} // namespace

void warn_if_split(LAMMPS *lmp, const std::string &who, const SitePart &centre, Communicator &ranks)
{
  Needs needs;
  needs.images = true;
  needs.ids = !centre.ids.empty();
  const Frame frame = AtomAccess(lmp, false).frame(needs);
  const Lattice lattice = Lattice::of(frame.box);
  std::vector<std::int64_t> ids;
  for_each_id(centre.ids, [&](std::int64_t id) { ids.push_back(id); });
  std::sort(ids.begin(), ids.end());
  std::vector<int> members;
  for (int i = 0; i < frame.atoms.count(); ++i)
    if (ids.empty() ? (frame.atoms.mask[i] & centre.bit) != 0
                    : std::binary_search(ids.begin(), ids.end(), frame.atoms.id[i]))
      members.push_back(i);
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.box.periodic[axis]) continue;
    std::vector<double> unwrapped; // In box lengths.
    unwrapped.reserve(members.size());
    for (const int i : members)
      unwrapped.push_back(dot(lattice.dual[axis], frame.atoms.position[i] - frame.box.lo) +
                          frame.atoms.image_flags(i)[axis]);

    const auto largest = [&](const auto &of) {
      double most = -HUGE_VAL;
      for (const double u : unwrapped) most = greater(most, of(u));
      return ranks.max(most);
    };
    const double top = largest([](double u) { return u; });
    const double extent = largest([&](double u) { return top - u; });
    if (extent > compact_extent(unwrapped, ranks) + 1e-9) {
      warn(lmp, who,
           centre.name() + " looks split across the " + "xyz"[axis] +
               " boundary. Its centre follows the image flags: check that they are set, or use "
               "'whole chain'");
      return;
    }
  }
}

} // namespace gpucoord
