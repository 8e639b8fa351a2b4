#include "lammps/bias_atoms.h"

#include <algorithm>

namespace gpucoord {

BiasAtoms::BiasAtoms(LAMMPS_NS::LAMMPS *lmp, bool prefer_device, MpiCommunicator &ranks)
    : BiasAtoms(lmp, prefer_device ? place_with_atoms(lmp, ranks) : Placement::cpu, ranks)
{
}

BiasAtoms::BiasAtoms(LAMMPS_NS::LAMMPS *lmp, Placement placement, MpiCommunicator &ranks)
    : access_(lmp, reads_kokkos_views(placement)), ranks_(ranks),
      backend_(make_backend(lmp, placement, ranks)), picker_(*backend_, ranks)
{
  backend_->bind(&step_);
}

void BiasAtoms::see_atoms(bool with_images)
{
  Needs needs;
  needs.ids = true;
  needs.images = with_images;
  const Frame frame = access_.frame(needs);
  backend_->use_stream(frame.stream);
  step_.bodies.atoms = frame.atoms;
  std::copy_n(frame.box.edge, 3, step_.edge);
}

void BiasAtoms::send_ahead(bool unwraps)
{
  if (!backend_->processor().is_device) return;
  see_atoms(unwraps);
  picker_.send_ahead(unwraps);
}

void BiasAtoms::positions(const Ids &ids, bool unwraps, Readers readers, std::vector<Vec3d> &found)
{
  see_atoms(unwraps);
  picker_.gather(step_.bodies.atoms.count(), ids, found, readers, unwraps);
}

void BiasAtoms::forces(const Ids &ids, std::vector<Vec3d> &found)
{
  see_atoms(false);
  step_.bodies.atoms.position = access_.forces();
  picker_.gather(step_.bodies.atoms.count(), ids, found, Readers::first_rank);
}

template <class Change> void BiasAtoms::change_forces(const Change &change)
{
  access_.change_forces([&](const AtomArray &forces) {
    ranks_.guard([&] {
      step_.target = forces;
      change();
      backend_->flush();
      ranks_.agree();
    });
  });
}

void BiasAtoms::add_forces(const std::vector<Vec3d> &amounts)
{
  const auto is_zero = [](const Vec3d &a) { return a.x == 0 && a.y == 0 && a.z == 0; };
  if (std::all_of(amounts.begin(), amounts.end(), is_zero)) return;
  if (backend_->processor().is_device) return change_forces([&] { picker_.scatter(amounts); });
  access_.change_forces([&](const AtomArray &forces) { picker_.scatter_on_host(amounts, forces); });
}

void BiasAtoms::scale_all_forces(double factor)
{
  if (factor == 1) return;
  see_atoms(false); // For their stream.
  change_forces([&] { backend_->enqueue(ScaleForces{factor}, step_.target.count); });
}

} // namespace gpucoord
