#include "device/staging.h"

namespace gpucoord {
namespace {

char *put(Buffer<char> &buffer, const void *from, std::size_t bytes)
{
  return buffer.assign(static_cast<const char *>(from), bytes);
}

const int *put(Buffer<char> &buffer, const int *from, std::size_t count)
{
  return reinterpret_cast<const int *>(
      put(buffer, static_cast<const void *>(from), count * sizeof(int)));
}

IntegerArray put(Buffer<char> &buffer, const IntegerArray &from, std::size_t count)
{
  return {put(buffer, from.data, from.bytes(count)), from.wide};
}

RealArray put(Buffer<char> &buffer, const RealArray &from, std::size_t count)
{
  return {put(buffer, from.data, count * (from.single ? sizeof(float) : sizeof(double))),
          from.single};
}

} // namespace

Staging::Staging(Backend &backend)
    : backend_(backend), position_(backend), mask_(backend), id_(backend), molecule_(backend),
      image_(backend), type_(backend), mass_(backend), bins_(backend), gained_(backend)
{
}

Frame Staging::reach(const Frame &frame, Needs needs)
{
  backend_.use_stream(frame.stream);
  backend_.use_threads(frame.threads);
  const Atoms &atoms = frame.atoms;
  const int count = atoms.count();
  if (!is_staged(atoms.position.on_device) || count == 0) return frame;

  Frame staged = frame;
  Atoms &copy = staged.atoms = {};
  copy.position = atoms.position;
  copy.position.on_device = true;
  const std::size_t extent =
      (count - 1) * atoms.position.atom_stride + 2 * atoms.position.column_stride + 1;
  copy.position.values = put(position_, atoms.position.values, extent);
  copy.mask = put(mask_, atoms.mask, count);
  if (needs.ids) copy.id = put(id_, atoms.id, count);
  if (needs.molecules) copy.molecule = put(molecule_, atoms.molecule, count);
  if (needs.images) copy.image = put(image_, atoms.image, count);
  if (needs.masses && atoms.atom_mass.data != nullptr) {
    copy.atom_mass = put(mass_, atoms.atom_mass, count);
  } else if (needs.masses) {
    copy.type = put(type_, atoms.type, count);
    copy.type_mass = put(mass_, atoms.type_mass, atoms.type_count + 1);
  }
  return staged;
}

Bins Staging::reach(const Bins &bins)
{
  Bins reached = bins;
  if (is_staged(bins.on_device)) reached.of_atom = put(bins_, bins.of_atom, bins.known_atoms);
  // Fetching them would cost the host more than binning the sites itself.
  if (bins.on_device && !backend_.processor().is_device) reached = {};
  return reached;
}

AtomArray Staging::borrow(const AtomArray &target)
{
  if (!is_staged(target.on_device)) return target;
  return {{gained_.assign_zeros(target.count), false}, target.count, 3, 1, true};
}

void Staging::give_back(const AtomArray &target)
{
  backend_.flush();
  if (!is_staged(target.on_device)) return;
  gained_.read(gained_on_host_, target.count);
  for (int atom = 0; atom < target.count; ++atom) target.add(atom, gained_on_host_[atom]);
}

} // namespace gpucoord
