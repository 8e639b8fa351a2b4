#include "input/keywords.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "input/id_list.h"
#include "input/pair_file.h"

#include <algorithm>

namespace gpucoord {
namespace {

// The keywords that say what the two sides are.
class SiteParser {
public:
  SiteParser(Arguments &arguments, const std::string &group) : in_(arguments)
  {
    side[0].group = group;
  }

  bool read(const std::string &key)
  {
    if (key == "ids1" || key == "ids2")
      side[key == "ids1" ? 0 : 1].ids = parse_id_list(in_.word(key), key);
    else if (key == "weight")
      equal_weights_ = in_.choice(key, {"mass", "equal"}) == 1;
    else if (key == "whole")
      whole_ = static_cast<Whole>(in_.choice(key, {"flags", "chain"}));
    else if (key == "pbc")
      periodic_ = in_.yes_or_no(key);
    else
      return false;
    return true;
  }

  void read_point()
  {
    SitePart &point = side[1];
    point.kind = SitePart::Kind::point;
    double at[3] = {};
    for (int axis = 0; axis < 3; ++axis) {
      if (!in_.next_starts_with("v_")) {
        at[axis] = in_.number("point");
        continue;
      }
      point.parameter[axis] = in_.word("point").substr(2);
      if (point.parameter[axis].empty()) throw Failure("point needs a name after v_");
    }
    point.point = {at[0], at[1], at[2]};
  }

  void centre(int s, bool per_molecule)
  {
    side[s].kind = per_molecule ? SitePart::Kind::molecule_centres : SitePart::Kind::centre;
    side[s].equal_weights = equal_weights_;
    side[s].whole = whole_;
    // Two whole groups have two centres, even if they are the same group.
    side[s].instance = per_molecule ? 0 : s;
  }

  void finish(Field &field, bool has_second)
  {
    field.periodic = periodic_;
    for (int s = 0; s < (has_second ? 2 : 1); ++s) {
      if (!side[s].ids.empty() && !field.pairs) {
        if (!side[s].group.empty() && side[s].group != "all")
          throw Failure("with 'ids" + std::to_string(s + 1) + "', group" + std::to_string(s + 1) +
                        " must be all, not '" + side[s].group + "'");
        side[s].group.clear();
      }
      field.side[s] = {side[s]};
    }
  }

  SitePart side[2];

private:
  Arguments &in_;
  bool equal_weights_ = false;
  Whole whole_ = Whole::by_flags;
  bool periodic_ = true;
};

Device parse_device(Arguments &in)
{
  return static_cast<Device>(in.choice("device", {"auto", "cpu", "gpu"}));
}

// `centres` has a bit for each side.
void apply_centres(const Arguments &in, const Colvar &colvar, std::size_t centres,
                   SiteParser &sites)
{
  const bool reduced = colvar.reduction.kind != Reduction::Kind::sum;
  const bool per_molecule = in.saw("per");
  const bool has_group = in.saw("group") || in.saw("ids2");
  if (in.saw("pairs") && (centres != 0 || reduced))
    throw Failure(std::string("'pairs' can't be combined with ") +
                  (reduced ? "'reduce'" : "'center'"));
  if (centres == 0 && per_molecule) throw Failure("'per molecule' needs 'center'");
  if (centres == 0) return;
  if (colvar.field.exclude_molecules) throw Failure("'exclude' can't be combined with 'center'");
  if ((centres & 2U) != 0) {
    if (!has_group) throw Failure("a 'center' of group2 needs 'group'");
    sites.centre(1, per_molecule);
  }
  if ((centres & 1U) != 0) {
    if (!per_molecule && !has_group && !in.saw("point"))
      throw Failure("'center' needs 'group' or 'point', or else 'per molecule'");
    if (!per_molecule && reduced)
      throw Failure("'reduce' needs group1 to be atoms, not a 'center'");
    sites.centre(0, per_molecule);
  }
}

} // namespace

Colvar parse_coordination(const std::string &group, Arguments in)
{
  Colvar colvar;
  Field &field = colvar.field;
  SiteParser sites(in, group);
  SwitchParser function(in);
  std::size_t centres = 0;
  std::string pair_file;
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "group")
      sites.side[1].group = in.word(key);
    else if (key == "point")
      sites.read_point();
    else if (key == "pairs")
      pair_file = in.word(key);
    else if (key == "center")
      centres = in.choice(key, {"none", "group1", "group2", "both"});
    else if (key == "per")
      in.choice(key, {"molecule"});
    else if (key == "exclude")
      field.exclude_molecules = in.choice(key, {"none", "molecule"}) == 1;
    else if (key == "reduce")
      colvar.reduction = parse_reduction(in);
    else if (key == "precision")
      field.mixed = in.choice(key, {"double", "mixed"}) == 1;
    else if (key == "path")
      field.path = static_cast<Path>(in.choice(key, {"auto", "tiles", "points"}));
    else if (key == "device")
      colvar.device = parse_device(in);
    else if (key == "nmax")
      throw Failure("'nmax' must come once, right after 'reduce lessthan' or 'morethan' N0 N M");
    else if (!sites.read(key) && !function.read(key))
      throw Failure("unknown keyword '" + key + "'");
  }
  for (const char *other : {"point", "pairs", "ids2"}) in.forbid_together("group", other);
  for (const char *other : {"pairs", "ids2"}) in.forbid_together("point", other);
  for (const char *other : {"ids1", "ids2"}) in.forbid_together("pairs", other);
  field.function = function.finish();
  apply_centres(in, colvar, centres, sites);
  if (!pair_file.empty()) {
    field.pairs = std::make_shared<PairList>(read_pair_file(pair_file));
    for (const std::int64_t id : field.pairs->ids) add_id(sites.side[0].ids, id);
  }
  sites.finish(field, in.saw("group") || in.saw("ids2") || in.saw("point"));
  return colvar;
}

Colvar parse_distance(const std::string &group, Arguments in)
{
  Colvar colvar;
  colvar.field.distance = -1;
  SiteParser sites(in, group);
  sites.side[1].group = in.word("group2");
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "component")
      colvar.field.distance = static_cast<int>(in.choice(key, {"x", "y", "z"}));
    else if (key == "reduce")
      colvar.reduction = parse_reduction(in);
    else if (key == "device")
      colvar.device = parse_device(in);
    else if (!sites.read(key))
      throw Failure("unknown keyword '" + key + "'");
  }
  const bool one_group = sites.side[1].group == "NULL";
  if (one_group && (!in.saw("reduce") || in.saw("ids2")))
    throw Failure("a group2 of NULL needs 'reduce', and takes no 'ids2'");
  if (in.saw("reduce")) {
    for (const char *other : {"component", "weight", "whole"}) in.forbid_together("reduce", other);
    colvar.reduction.over_pairs = true;
    sites.finish(colvar.field, !one_group);
    return colvar;
  }
  for (int s = 0; s < 2; ++s) sites.centre(s, false);
  sites.finish(colvar.field, true);
  // A separation points to the row, and a component is of the second centre less the first.
  std::swap(colvar.field.side[0], colvar.field.side[1]);
  return colvar;
}

} // namespace gpucoord
