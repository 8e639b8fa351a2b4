#include "input/site_keywords.h"

#include "core/failure.h"
#include "input/id_list.h"

namespace gpucoord {

SitePart parse_point(Arguments &in, const std::string &what)
{
  SitePart point;
  point.kind = SitePart::Kind::point;
  double at[3] = {};
  for (int axis = 0; axis < 3; ++axis) {
    if (!in.next_starts_with("v_")) {
      at[axis] = in.number(what);
      continue;
    }
    point.parameter[axis] = in.word(what).substr(2);
    if (point.parameter[axis].empty()) throw Failure(what + " needs a name after v_");
  }
  point.point = {at[0], at[1], at[2]};
  return point;
}

bool SiteParser::read(const std::string &key)
{
  if (key == "ids1" || key == "ids2")
    side[key == "ids1" ? 0 : 1].ids = parse_id_list(in_.word(key), key);
  else if (key == "weight")
    equal_weights_ = in_.choice(key, {"mass", "equal"}) == 1;
  else if (key == "whole")
    whole_ = static_cast<Joining>(in_.choice(key, {"auto", "flags", "chain"}));
  else if (key == "pbc")
    periodic_ = in_.yes_or_no(key);
  else
    return false;
  return true;
}

bool SiteParser::read_for_neighbors(const std::string &key)
{
  if (key == "group")
    side[1].group = in_.word(key);
  else if (key == "point")
    side[1] = parse_point(in_, key);
  else if (key == "center")
    centres_ = in_.choice(key, {"none", "group1", "group2", "both"});
  else if (key == "per")
    in_.choice(key, {"molecule"});
  else if (key == "exclude")
    exclude_molecules_ = in_.choice(key, {"none", "molecule"}) == 1;
  else
    return read(key);
  return true;
}

bool SiteParser::has_second() const
{
  return in_.saw("group") || in_.saw("ids2") || in_.saw("point");
}

void SiteParser::centre(SitePart &part, bool per_molecule) const
{
  part.kind = per_molecule ? SitePart::Kind::molecule_centres : SitePart::Kind::centre;
  part.equal_weights = equal_weights_;
  part.whole = whole_ == Joining::chain ? Whole::by_chain : Whole::by_flags;
  part.whole_is_automatic = whole_ == Joining::automatic;
}

void SiteParser::centre_side(int s, bool per_molecule)
{
  centre(side[s], per_molecule);
  // Two whole groups have two centres, even if they are the same group.
  side[s].instance = per_molecule ? 0 : s;
}

void SiteParser::settle_neighbors()
{
  for (const char *other : {"point", "ids2"}) in_.forbid_together("group", other);
  in_.forbid_together("point", "ids2");
  const bool per_molecule = in_.saw("per");
  if (centres_ == 0 && per_molecule) throw Failure("'per molecule' needs 'center'");
  if (centres_ == 0) return;
  if (exclude_molecules_) throw Failure("'exclude' can't be combined with 'center'");
  if (is_centred(1)) {
    if (!in_.saw("group") && !in_.saw("ids2")) throw Failure("a 'center' of group2 needs 'group'");
    centre_side(1, per_molecule);
  }
  if (is_centred(0)) {
    if (!per_molecule && !has_second() && !in_.saw("neighbors") && !in_.saw("names"))
      throw Failure("'center' needs 'group' or 'point', or else 'per molecule'");
    centre_side(0, per_molecule);
  }
}

Sides SiteParser::finish(bool has_second)
{
  Sides sides;
  sides.pairing.periodic = periodic_;
  sides.excludes_molecules = exclude_molecules_;
  for (int s = 0; s < (has_second ? 2 : 1); ++s) {
    if (!side[s].ids.empty()) {
      if (!side[s].group.empty() && side[s].group != "all")
        throw Failure("with 'ids" + std::to_string(s + 1) + "', group" + std::to_string(s + 1) +
                      " must be all, not '" + side[s].group + "'");
      side[s].group.clear();
    }
    sides.side[s] = {side[s]};
  }
  return sides;
}

} // namespace gpucoord
