#include "lammps/split_centre.h"

#include "lammps/atom_access.h"
#include "lammps/errors.h"
#include "lammps/on_first_rank.h"
#include "neighbor/id_finder.h"
#include "neighbor/wholeness.h"

#include "atom.h"
#include "group.h"

#include <algorithm>
#include <map>

namespace gpucoord {
namespace {

using namespace LAMMPS_NS;

struct Member {
  std::int64_t id;
  std::int64_t molecule;
  std::int64_t mask;
  Vec3d flagged;
};

// Finds, on the first rank, what keeps all the centres of each part whole.
class WholenessCheck {
public:
  WholenessCheck(LAMMPS *lmp, Communicator &ranks, std::vector<const SitePart *> parts)
      : lmp_(lmp), ranks_(ranks), parts_(std::move(parts)), box_(AtomAccess(lmp, false).box()),
        lattice_(Lattice::of(box_)), nearest_(box_, no_cutoff), whole_(parts_.size())
  {
    for (const SitePart *part : parts_) finder_.add(part->ids);
  }

  std::vector<Wholeness> run()
  {
    gather_members();
    for (std::size_t k = 0; k < parts_.size() && ranks_.rank() == 0; ++k) look_at_part(k);
    if (ranks_.max(doubtful_.empty() ? 0 : 1) != 0) ask_bonds();
    ranks_.agree();
    MPI_Bcast(whole_.data(), static_cast<int>(whole_.size() * sizeof(Wholeness)), MPI_BYTE, 0,
              lmp_->world);
    return whole_;
  }

private:
  // A centre within one molecule, on which the flags and the chain differ.
  struct Doubtful {
    std::size_t part;
    UnwrappedCentre centre;
    std::vector<std::int64_t> ids;
  };

  void gather_members()
  {
    const bool has_ids = lmp_->atom->tag_enable != 0;
    const bool has_molecules = lmp_->atom->molecule_flag != 0;
    const Atoms atoms = AtomAccess(lmp_, false).frame({has_ids, has_molecules, true, false}).atoms;
    std::vector<char> is_listed(atoms.count());
    int bits = 0;
    finder_.look_at(atoms.id, atoms.count());
    for (const SitePart *part : parts_) {
      bits |= part->bit;
      for (const ListedAtom &listed : finder_.find(part->ids)) is_listed[listed.atom] = 1;
    }
    std::vector<Member> own;
    for (int i = 0; i < atoms.count(); ++i) {
      const Vec3d flagged = atoms.position[i] + atoms.image_shift(i, box_.edge);
      // The engine reports a coordinate that is not a number.
      if ((is_listed[i] != 0 || (atoms.mask[i] & bits) != 0) && is_finite(flagged))
        own.push_back({has_ids ? atoms.id[i] : 0, has_molecules ? atoms.molecule[i] : 0,
                       atoms.mask[i], flagged});
    }
    members_ = on_first_rank(lmp_, ranks_, std::move(own));
    std::sort(members_.begin(), members_.end(),
              [](const Member &a, const Member &b) { return a.id < b.id; });
    for (const Member &member : members_) ids_.push_back(member.id);
    finder_.look_at({ids_.data(), true}, static_cast<int>(ids_.size()));
  }

  void look_at_part(std::size_t k)
  {
    const SitePart &part = *parts_[k];
    std::map<std::int64_t, std::vector<const Member *>> centres;
    const auto add = [&](const Member &member) {
      centres[part.kind == SitePart::Kind::centre ? 1 : member.molecule].push_back(&member);
    };
    const std::vector<ListedAtom> listed = finder_.find(part.ids);
    // The engine reports absent atoms too, and those that lack a molecule.
    if (static_cast<std::int64_t>(listed.size()) != id_count(part.ids)) return;
    for (const ListedAtom &one : listed) add(members_[one.atom]);
    for (std::size_t m = 0; m < members_.size() && part.ids.empty(); ++m)
      if ((members_[m].mask & part.bit) != 0) add(members_[m]);
    for (const auto &[molecule, members] : centres)
      if (molecule > 0) look_at_centre(k, members);
  }

  void look_at_centre(std::size_t part, const std::vector<const Member *> &members)
  {
    std::vector<Vec3d> flagged;
    std::vector<std::int64_t> ids;
    bool may_be_bonded = lmp_->atom->nbonds > 0 && lmp_->atom->molecular == Atom::MOLECULAR;
    for (const Member *member : members) {
      flagged.push_back(member->flagged);
      ids.push_back(member->id);
      if (member->molecule != members.front()->molecule) may_be_bonded = false;
    }
    UnwrappedCentre centre(lattice_, nearest_, std::move(flagged));
    if (centre.both_agree()) return;
    if (may_be_bonded)
      doubtful_.push_back({part, std::move(centre), std::move(ids)});
    else
      note(part, centre.judge());
  }

  // They settle it, however long the molecule is and whichever of its atoms make the centre.
  void ask_bonds()
  {
    AtomAccess::bring_all_to_host(lmp_);
    const Atom &atom = *lmp_->atom;
    std::vector<BondedImages::Atom> atoms;
    std::vector<BondedImages::Bond> bonds;
    for (int i = 0; i < atom.nlocal; ++i) {
      atoms.push_back({atom.tag[i], {atom.x[i][0], atom.x[i][1], atom.x[i][2]}});
      for (int b = 0; b < atom.num_bond[i]; ++b)
        if (atom.bond_type[i][b] != 0) bonds.push_back({atom.tag[i], atom.bond_atom[i][b]});
    }
    atoms = on_first_rank(lmp_, ranks_, std::move(atoms));
    bonds = on_first_rank(lmp_, ranks_, std::move(bonds));
    const BondedImages images(box_, atoms, bonds);
    for (const auto &[part, centre, ids] : doubtful_) {
      const std::vector<Vec3d> whole = images.positions_of(ids);
      note(part, whole.empty() ? centre.judge() : centre.judge(whole));
    }
  }

  void note(std::size_t part, Wholeness centre)
  {
    Wholeness &all = whole_[part];
    all = {all.by_flags && centre.by_flags, all.by_chain && centre.by_chain};
  }

  LAMMPS *lmp_;
  Communicator &ranks_;
  std::vector<const SitePart *> parts_;
  Box box_;
  Lattice lattice_;
  NearestImage nearest_;
  IdFinder finder_;
  std::vector<Member> members_; // By rising ID.
  std::vector<std::int64_t> ids_;
  std::vector<Doubtful> doubtful_;
  std::vector<Wholeness> whole_; // By part.
};

constexpr const char *repair = "Correct them, with 'set ... image' or 'reset_atoms image'";

std::string complaint_about(const SitePart &part)
{
  return std::string("the image flags seem to split ") +
         (part.kind == SitePart::Kind::centre ? "" : "a molecule of ") + part.name() +
         " across a boundary";
}

void join_by_chain(LAMMPS *lmp, ColvarHandle &handle, const SitePart &part, Wholeness whole)
{
  // Without images, it would matter that a chain's centre jumps when its first atom leaves the box.
  const bool can_join = whole.by_chain && lmp->atom->tag_enable != 0;
  const std::string obstacle = !can_join                            ? "'whole chain' can't join it"
                               : !handle.colvar().traits().periodic ? "'pbc no' relies on them"
                                                                    : "";
  if (!obstacle.empty())
    raise(lmp, handle.who(),
          Failure(complaint_about(part) + ", and " + obstacle + ". " + repair +
                  ", or give 'whole flags' if they are right"));
  handle.chained.insert(&part);
}

} // namespace

void mend_split_centres(LAMMPS *lmp, const Handles &handles, Communicator &ranks, CentreCheck check)
{
  struct Use {
    ColvarHandle *handle;
    const SitePart *part;
    std::size_t number;
  };
  std::vector<Use> uses;
  std::map<SitePart, std::size_t> numbers;
  std::vector<const SitePart *> parts;
  const auto is_dynamic = [&](const SitePart &part) {
    const int group = lmp->group->find(part.group);
    return group >= 0 && lmp->group->dynamic[group] != 0;
  };
  for (const auto &handle : handles) {
    if (check == CentreCheck::new_members && !(handle->is_compute && handle->has_dynamic_group()))
      continue;
    for (const SitePart *part : parts_of(handle->colvar())) {
      if (!part->is_centred() || part->whole != Whole::by_flags || handle->chained.count(part) != 0)
        continue;
      if (check == CentreCheck::new_members && !(part->whole_is_automatic && is_dynamic(*part)))
        continue;
      const auto [entry, is_new] = numbers.emplace(*part, parts.size());
      if (is_new) parts.push_back(part);
      uses.push_back({handle.get(), part, entry->second});
    }
  }
  if (parts.empty()) return;
  const std::vector<Wholeness> whole = collectively(lmp, uses.front().handle->who(), ranks, [&] {
    return WholenessCheck(lmp, ranks, parts).run();
  });
  std::vector<char> is_told(parts.size());
  for (const auto &[handle, part, number] : uses) {
    if (whole[number].by_flags) continue;
    const bool is_automatic = handle->is_compute && part->whole_is_automatic;
    if (is_automatic) join_by_chain(lmp, *handle, *part, whole[number]);
    if ((is_automatic || check == CentreCheck::set_up) && std::exchange(is_told[number], 1) == 0)
      warn(lmp, handle->who(),
           complaint_about(*part) +
               (is_automatic ? ", so 'whole chain' joins it from now on"
                             : std::string(", and its centre follows them. ") + repair));
  }
}

} // namespace gpucoord
