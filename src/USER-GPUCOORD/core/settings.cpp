#include "core/settings.h"

#include "core/failure.h"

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
    for (const char *other : {"r0", "d0", "cutoff"}) in_.forbid_together("r0xyz", other);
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

bool parse_equal_weights(Arguments &in) { return in.choice("weight", {"mass", "equal"}) == 1; }

Device parse_device(Arguments &in)
{
  return static_cast<Device>(in.choice("device", {"auto", "cpu", "gpu"}));
}

// `centres` has a bit for each side.
void apply_centres(CoordinationSettings &settings, std::size_t centres)
{
  GroupPair &groups = settings.groups;
  const bool reduced = settings.reduction.kind != Reduction::Kind::sum;
  if (!settings.pair_file.empty() && (centres != 0 || reduced))
    throw Failure(std::string("'pairs' can't be combined with ") +
                  (reduced ? "'reduce'" : "'center'"));
  if (centres == 0) return;
  if (groups.exclude_molecules) throw Failure("'exclude' can't be combined with 'center'");
  if ((centres & 2U) != 0) {
    if (groups.side[1].role != Role::atoms) throw Failure("a 'center' of group2 needs 'group'");
    groups.side[1].role = Role::centre;
  }
  if ((centres & 1U) != 0) {
    if (groups.within_one_group()) throw Failure("'center' needs 'group' or 'point'");
    if (reduced) throw Failure("'reduce' needs group1 to be atoms, not a 'center'");
    groups.side[0].role = Role::centre;
  }
}

} // namespace

Needs GroupPair::needs() const
{
  Needs needs;
  needs.molecules = exclude_molecules;
  needs.images = side[0].role == Role::centre || side[1].role == Role::centre;
  needs.masses = needs.images && !equal_weights;
  return needs;
}

CoordinationSettings parse_coordination(const std::string &group, Arguments in)
{
  CoordinationSettings settings;
  GroupPair &groups = settings.groups;
  groups.side[0] = {Role::atoms, group};
  SwitchParser function(in);
  std::size_t centres = 0;
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "group")
      groups.side[1] = {Role::atoms, in.word(key)};
    else if (key == "point")
      groups.side[1] = {Role::point, "", 0, {in.number(key), in.number(key), in.number(key)}};
    else if (key == "pairs")
      settings.pair_file = in.word(key);
    else if (key == "center")
      centres = in.choice(key, {"none", "group1", "group2", "both"});
    else if (key == "weight")
      groups.equal_weights = parse_equal_weights(in);
    else if (key == "exclude")
      groups.exclude_molecules = in.choice(key, {"none", "molecule"}) == 1;
    else if (key == "reduce")
      settings.reduction = parse_reduction(in);
    else if (key == "precision")
      settings.mixed = in.choice(key, {"double", "mixed"}) == 1;
    else if (key == "path")
      settings.path = static_cast<Path>(in.choice(key, {"auto", "tiles", "points"}));
    else if (key == "device")
      settings.device = parse_device(in);
    else if (key == "nmax")
      throw Failure("'nmax' must come once, right after 'reduce lessthan' or 'morethan' N0 N M");
    else if (!function.read(key))
      throw Failure("unknown keyword '" + key + "'");
  }
  in.forbid_together("group", "point");
  in.forbid_together("group", "pairs");
  in.forbid_together("point", "pairs");
  settings.function = function.finish();
  apply_centres(settings, centres);
  return settings;
}

DistanceSettings parse_distance(const std::string &group, Arguments in)
{
  DistanceSettings settings;
  settings.groups.side[0] = {Role::centre, group};
  settings.groups.side[1] = {Role::centre, in.word("group2")};
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "component")
      settings.component = static_cast<int>(in.choice(key, {"x", "y", "z"}));
    else if (key == "weight")
      settings.groups.equal_weights = parse_equal_weights(in);
    else if (key == "device")
      settings.device = parse_device(in);
    else
      throw Failure("unknown keyword '" + key + "'");
  }
  return settings;
}

} // namespace gpucoord
