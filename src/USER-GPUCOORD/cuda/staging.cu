#include "cuda/staging.cuh"

namespace gpucoord {
namespace {

char *put(DeviceBuffer<char> &buffer, const void *from, std::size_t bytes)
{
  return buffer.assign(static_cast<const char *>(from), bytes);
}

const int *put(DeviceBuffer<char> &buffer, const int *from, std::size_t count)
{
  return reinterpret_cast<const int *>(
      put(buffer, static_cast<const void *>(from), count * sizeof(int)));
}

IntegerArray put(DeviceBuffer<char> &buffer, const IntegerArray &from, std::size_t count)
{
  return {put(buffer, from.data, count * (from.wide ? sizeof(std::int64_t) : sizeof(std::int32_t))),
          from.wide};
}

RealArray put(DeviceBuffer<char> &buffer, const RealArray &from, std::size_t count)
{
  return {put(buffer, from.data, count * (from.single ? sizeof(float) : sizeof(double))),
          from.single};
}

} // namespace

Staging::Staging(CudaContext &context)
    : context_(context), position_(context), mask_(context), id_(context), molecule_(context),
      image_(context), type_(context), mass_(context), bins_(context), gained_(context)
{
}

Atoms Staging::mirror(const Atoms &atoms, Needs needs)
{
  const NvtxRange range("upload atoms");
  const int count = atoms.count();
  Atoms copy;
  copy.position = atoms.position;
  copy.position.on_device = true;
  if (count == 0) return copy;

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
  return copy;
}

Bins Staging::mirror(const Bins &bins)
{
  Bins copy = bins;
  copy.of_atom = put(bins_, bins.of_atom, bins.known_atoms);
  copy.on_device = true;
  return copy;
}

AtomArray Staging::borrow(const AtomArray &target, int columns)
{
  const std::size_t size = static_cast<std::size_t>(target.count) * columns;
  context_.clear(gained_.reserve(size), size * sizeof(double));
  return {{gained_.data(), false}, target.count, columns, 1, true};
}

void Staging::give_back(const AtomArray &target, int columns)
{
  const NvtxRange range("download forces");
  gained_.read(gained_on_host_, static_cast<std::size_t>(target.count) * columns);
  const double *gained = gained_on_host_.data();
  for (int atom = 0; atom < target.count; ++atom)
    for (int column = 0; column < columns; ++column) target.add(atom, column, *gained++);
}

} // namespace gpucoord
