#include "input/keywords.h"

#include "core/failure.h"
#include "input/id_list.h"
#include "input/pair_file.h"

#include <algorithm>
#include <iterator>

namespace gpucoord {
namespace {

constexpr int max_power = 1000;
constexpr int max_moment = 100;

void finish_powers(Shape<double> &shape, const std::string &names)
{
  if (shape.m == 0) shape.m = 2 * shape.n;
  if (shape.m <= shape.n)
    throw Failure(names + " must satisfy 0 < N < M, but are " + std::to_string(shape.n) + " and " +
                  std::to_string(shape.m));
}

// The keywords that define s(r).
class SwitchParser {
public:
  explicit SwitchParser(Arguments &arguments) : in_(arguments) { function_.shape.m = 0; }

  bool read(const std::string &key)
  {
    Shape<double> &shape = function_.shape;
    if (key == "switch")
      shape.kind = static_cast<SwitchKind>(
          in_.choice(key, {std::begin(switch_names), std::end(switch_names)}));
    else if (key == "r0")
      function_.r0 = in_.positive(key);
    else if (key == "r0xyz")
      function_.metric = {1 / in_.positive(key), 1 / in_.positive(key), 1 / in_.positive(key)};
    else if (key == "d0")
      function_.d0 = in_.number(key);
    else if (key == "nn")
      shape.n = in_.integer(key, 1, max_power);
    else if (key == "mm")
      shape.m = in_.integer(key, 0, 2 * max_power);
    else if (key == "a")
      shape.a = in_.positive(key);
    else if (key == "b")
      shape.b = in_.positive(key);
    else if (key == "cutoff")
      cutoff_ = in_.positive(key);
    else if (key == "tolerance")
      tolerance_ = in_.positive(key);
    else if (key == "truncate")
      truncation_ = in_.positive(key);
    else if (key == "stretch")
      stretch_ = in_.yes_or_no(key);
    else
      return false;
    return true;
  }

  Switch finish()
  {
    check_combinations();
    Shape<double> &shape = function_.shape;
    finish_powers(shape, "nn and mm");
    if (shape.kind == SwitchKind::cubic) function_.r0 = cutoff_ - function_.d0;
    if (shape.kind == SwitchKind::smap) {
      const double exponent = std::log(2.0) * shape.a / shape.b;
      shape.log_smap_factor = exponent + std::log(-std::expm1(-exponent));
    }
    if (in_.saw("tolerance")) {
      cutoff_ = function_.cutoff_for(tolerance_);
      if (cutoff_ == no_cutoff)
        throw Failure("the switching function never falls to the tolerance");
    }
    function_.cut(cutoff_, stretch_);
    function_.cutoff = std::min(function_.cutoff, truncation_);
    return function_;
  }

private:
  void only_for(SwitchKind kind, const std::string &key) const
  {
    if (in_.saw(key) && function_.shape.kind != kind)
      throw Failure("'" + key + "' applies only to switch " + switch_names[static_cast<int>(kind)]);
  }

  void check_combinations() const
  {
    for (const char *other : {"r0", "d0", "cutoff", "truncate"})
      in_.forbid_together("r0xyz", other);
    in_.forbid_together("cutoff", "tolerance");
    for (const char *key : {"nn", "mm"}) only_for(SwitchKind::rational, key);
    for (const char *key : {"a", "b"}) only_for(SwitchKind::smap, key);
    if (function_.d0 < 0 || function_.d0 > 1e30) throw Failure("d0 must lie between 0 and 1e30");
    if (tolerance_ >= 1) throw Failure("tolerance must be below 1");

    const Shape<double> &shape = function_.shape;
    const bool scaled = in_.saw("r0") || in_.saw("r0xyz");
    if (shape.kind == SwitchKind::cubic) {
      if (scaled) throw Failure("switch cubic takes neither 'r0' nor 'r0xyz'");
      if (!in_.saw("cutoff")) throw Failure("switch cubic needs 'cutoff'");
      if (cutoff_ <= function_.d0) throw Failure("switch cubic needs a cutoff above d0");
    } else if (!scaled) {
      throw Failure("keyword 'r0' is required");
    }
    if (shape.kind == SwitchKind::smap && !(in_.saw("a") && in_.saw("b")))
      throw Failure("switch smap needs 'a' and 'b'");
    if (shape.a > max_power || shape.b > max_power)
      throw Failure("a and b must not exceed " + std::to_string(max_power));
  }

  Arguments &in_;
  Switch function_;
  double cutoff_ = no_cutoff;
  double truncation_ = no_cutoff;
  double tolerance_ = 0;
  bool stretch_ = true;
};

Reduction parse_reduction(Arguments &in)
{
  using Kind = Reduction::Kind;
  Reduction reduction;
  reduction.kind = static_cast<Kind>(
      in.choice("reduce", {"sum", "mean", "lessthan", "morethan", "moment", "softmax", "softmin"}));
  if (reduction.kind == Kind::lessthan || reduction.kind == Kind::morethan) {
    Switch &threshold = reduction.threshold;
    threshold.r0 = in.positive("reduce's N0");
    threshold.shape.n = in.integer("reduce's N", 1, max_power);
    threshold.shape.m = in.integer("reduce's M", 0, 2 * max_power);
    finish_powers(threshold.shape, "reduce's powers");
    if (in.accept("nmax")) {
      const double nmax = in.positive("nmax");
      try {
        threshold.cut(nmax, true);
      } catch (const Failure &) {
        throw Failure("nmax is so far below N0 that the threshold can't be stretched");
      }
    }
  } else if (reduction.kind == Kind::moment) {
    reduction.order = in.integer("reduce moment's K", 2, max_moment);
  } else if (!reduction.is_linear()) {
    reduction.width = in.positive("reduce's W");
  }
  return reduction;
}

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
    else if (key == "device")
      colvar.device = parse_device(in);
    else if (!sites.read(key))
      throw Failure("unknown keyword '" + key + "'");
  }
  for (int s = 0; s < 2; ++s) sites.centre(s, false);
  sites.finish(colvar.field, true);
  // A separation points to the row, and a component is of the second centre less the first.
  std::swap(colvar.field.side[0], colvar.field.side[1]);
  return colvar;
}

} // namespace gpucoord
