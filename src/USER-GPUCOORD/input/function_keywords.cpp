#include "input/function_keywords.h"

#include "core/failure.h"
#include "graph/reductions.h"
#include "input/expression.h"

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

Switch parse_rational_threshold(Arguments &in, const std::string &key)
{
  Switch threshold;
  threshold.r0 = in.positive(key + "'s N0");
  threshold.shape.n = in.integer(key + "'s N", 1, max_power);
  threshold.shape.m = in.integer(key + "'s M", 0, 2 * max_power);
  finish_powers(threshold.shape, key + "'s powers");
  if (in.accept("nmax")) {
    const double nmax = in.positive("nmax");
    try {
      threshold.cut(nmax, true);
    } catch (const Failure &) {
      throw Failure("nmax is so far below N0 that the threshold can't be stretched");
    }
  }
  return threshold;
}

// The words up to the closing brace.
Switch parse_braced_threshold(Arguments &outer)
{
  std::vector<std::string> words;
  while (!outer.accept("}")) {
    if (outer.done()) throw Failure("the threshold's '{' has no '}', with blanks round it");
    words.push_back(outer.word("the threshold"));
  }
  Arguments in(std::move(words));
  SwitchParser parser(in);
  while (!in.done()) {
    const std::string key = in.keyword();
    if (key == "r0xyz" || !parser.read(key))
      throw Failure("a threshold has no keyword '" + key + "'");
  }
  return parser.finish();
}

Window parse_window(Arguments &in, const std::string &what)
{
  Window window;
  window.lower = in.number(what + "'s LOWER");
  window.upper = in.number(what + "'s UPPER");
  if (window.lower >= window.upper) throw Failure(what + " needs LOWER < UPPER");
  window.width = in.positive(what + "'s W");
  window.triangular = !in.accept("gaussian") && in.accept("triangular");
  return window;
}

} // namespace

void SwitchParser::read_shape()
{
  std::vector<std::string> names(std::begin(switch_names), std::end(switch_names));
  names.emplace_back("step");
  const std::size_t choice = in_.choice("switch", names);
  is_step_ = names[choice] == "step";
  Shape<double> &shape = function_.shape;
  shape.kind = is_step_ ? SwitchKind::cubic : static_cast<SwitchKind>(choice);
  if (shape.kind == SwitchKind::custom)
    shape.formula = custom_switch(in_.word("switch custom's expression")).shape.formula;
}

bool SwitchParser::read(const std::string &key)
{
  Shape<double> &shape = function_.shape;
  if (key == "switch")
    read_shape();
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
  else if (key == "beta")
    beta_ = in_.positive(key);
  else if (key == "lambda")
    lambda_ = in_.positive(key);
  else if (key == "ref")
    reference_ = in_.positive(key);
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
  has_keywords_ = true;
  return true;
}

Switch SwitchParser::finish()
{
  check_combinations();
  if (is_step_) return Switch::step(cutoff_);
  Shape<double> &shape = function_.shape;
  finish_powers(shape, "nn and mm");
  if (shape.kind == SwitchKind::q) function_ = Switch::q(beta_, lambda_ * reference_, function_.d0);
  if (shape.kind == SwitchKind::cubic) function_.r0 = cutoff_ - function_.d0;
  if (shape.kind == SwitchKind::smap) {
    const double exponent = std::log(2.0) * shape.a / shape.b;
    shape.log_smap_factor = exponent + std::log(-std::expm1(-exponent));
  }
  if (in_.saw("tolerance")) {
    cutoff_ = function_.cutoff_for(tolerance_);
    if (cutoff_ == no_cutoff) throw Failure("the switching function never falls to the tolerance");
  }
  function_.cut(cutoff_, stretch_);
  function_.cutoff = std::min(function_.cutoff, truncation_);
  return function_;
}

void SwitchParser::only_for(SwitchKind kind, const std::string &key) const
{
  if (in_.saw(key) && function_.shape.kind != kind)
    throw Failure("'" + key + "' applies only to switch " + switch_names[static_cast<int>(kind)]);
}

void SwitchParser::check_combinations() const
{
  for (const char *other : {"r0", "d0", "cutoff", "truncate"}) in_.forbid_together("r0xyz", other);
  in_.forbid_together("cutoff", "tolerance");
  for (const char *key : {"nn", "mm"}) only_for(SwitchKind::rational, key);
  for (const char *key : {"a", "b"}) only_for(SwitchKind::smap, key);
  for (const char *key : {"beta", "lambda", "ref"}) only_for(SwitchKind::q, key);
  if (function_.d0 < 0 || function_.d0 > 1e30) throw Failure("d0 must lie between 0 and 1e30");
  if (tolerance_ >= 1) throw Failure("tolerance must be below 1");

  const Shape<double> &shape = function_.shape;
  const bool scaled = in_.saw("r0") || in_.saw("r0xyz");
  if (is_step_) {
    if (scaled || in_.saw("d0") || in_.saw("truncate") || !in_.saw("cutoff"))
      throw Failure("switch step needs 'cutoff', and takes no other length");
  } else if (shape.kind == SwitchKind::cubic) {
    if (scaled) throw Failure("switch cubic takes neither 'r0' nor 'r0xyz'");
    if (!in_.saw("cutoff")) throw Failure("switch cubic needs 'cutoff'");
    if (cutoff_ <= function_.d0) throw Failure("switch cubic needs a cutoff above d0");
  } else if (shape.kind == SwitchKind::q) {
    if (scaled) throw Failure("switch q takes neither 'r0' nor 'r0xyz'");
    if (!in_.saw("beta") || !in_.saw("ref")) throw Failure("switch q needs 'beta' and 'ref'");
  } else if (!scaled) {
    throw Failure("keyword 'r0' is required");
  }
  if (shape.kind == SwitchKind::smap && !(in_.saw("a") && in_.saw("b")))
    throw Failure("switch smap needs 'a' and 'b'");
  if (shape.kind == SwitchKind::custom && in_.saw("tolerance"))
    throw Failure("switch custom takes 'cutoff' and not 'tolerance', since it may rise again");
  if (shape.a > max_power || shape.b > max_power)
    throw Failure("a and b must not exceed " + std::to_string(max_power));
}

Reduction parse_count(Arguments &in, std::string_view name, const std::string &what)
{
  Reduction count = reduction_named(name);
  if (count.style.takes == ReductionStyle::Takes::window)
    count.window = parse_window(in, what);
  else if (in.accept("{"))
    count.threshold = parse_braced_threshold(in);
  else if (in.next_starts_with("{"))
    throw Failure("the threshold's '{' needs a blank after it");
  else
    count.threshold = parse_rational_threshold(in, what);
  return count;
}

Reduction parse_reduction(Arguments &in)
{
  using Takes = ReductionStyle::Takes;
  std::vector<std::string> names;
  for (const Reduction &known : all_reductions()) names.emplace_back(known.style.name);
  Reduction reduction = all_reductions()[in.choice("reduce", names)];
  const ReductionStyle style = reduction.style;
  const std::string what = std::string("reduce ") + style.name;
  if (style.takes == Takes::threshold) return parse_count(in, style.name, "reduce");
  if (style.takes == Takes::window) return parse_count(in, style.name, what);
  if (style.takes == Takes::order) reduction.order = in.integer(what + "'s K", 2, max_moment);
  if (style.takes == Takes::width) reduction.width = in.positive(style.width_name);
  return reduction;
}

} // namespace gpucoord
