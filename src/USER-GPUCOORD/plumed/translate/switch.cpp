#include "plumed/translate/switch.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "ops/threshold.h"

#include <map>

namespace gpucoord {
namespace {

// The same function in the keywords of compute gpucoord. They have no negative d0, so such a
// function is moved along its axis, by `shift`.
Words our_keywords(const std::string &definition, double unit, PlumedOracle &oracle, double &shift)
{
  static const std::map<std::string, std::string> kinds = {
      {"RATIONAL", "rational"}, {"EXP", "exp"},         {"GAUSSIAN", "gaussian"}, {"TANH", "tanh"},
      {"SMAP", "smap"},         {"COSINUS", "cosinus"}, {"CUBIC", "cubic"},       {"Q", "q"},
      {"CUSTOM", "custom"},     {"MATHEVAL", "custom"}};
  const Words words = split_words(definition);
  if (words.empty() || kinds.count(words[0]) == 0)
    throw Failure("we don't know the switching function '" + definition + "'");
  const std::string &kind = kinds.at(words[0]);
  PlumedKeywords in({words.begin() + 1, words.end()}, oracle);
  Words ours = {"switch", kind};
  const auto add = [&](const char *keyword, std::optional<double> value, double scale = 1) {
    if (value) ours.insert(ours.end(), {keyword, exact_text(*value * scale)});
  };
  if (kind == "custom") ours.push_back(in.text("FUNC").value_or(""));
  if (kind == "q") {
    in.required_number("R_0"); // It has no effect.
    add("beta", in.number("BETA").value_or(50), 1 / unit);
    add("lambda", in.number("LAMBDA"));
    add("ref", in.required_number("REF"), unit);
  } else if (kind != "cubic") {
    add("r0", in.required_number("R_0"), unit);
  }
  const double d0 = in.number("D_0").value_or(0) * unit;
  shift = std::max(-d0, 0.0);
  add("d0", d0 + shift);
  if (const auto d_max = in.number("D_MAX")) add("cutoff", *d_max * unit + shift);
  add("nn", in.number("NN"));
  add("mm", in.number("MM"));
  add("a", in.number("A"));
  add("b", in.number("B"));
  in.flag("STRETCH");
  if (in.flag("NOSTRETCH")) ours.insert(ours.end(), {"stretch", "no"});
  in.finish();
  return ours;
}

Switch parse(const std::string &definition, double unit, PlumedOracle &oracle)
{
  double shift = 0;
  Arguments in(our_keywords(definition, unit, oracle, shift));
  SwitchParser parser(in);
  try {
    while (!in.done()) parser.read(in.keyword());
    Switch function = parser.finish();
    function.d0 -= shift;
    function.cutoff -= shift;
    return function;
  } catch (const Failure &failure) {
    throw Failure("we have no switching function {" + definition + "}: " + failure.what());
  }
}

void compare(const Switch &function, double unit, const std::string &keywords, PlumedOracle &oracle)
{
  std::vector<double> distances = {0, function.d0 / 2 / unit};
  for (const double x : {0.07, 0.41, 0.87, 1.19, 2.3, 5.9, 23.0})
    distances.push_back((function.d0 + x * function.r0) / unit);
  if (function.cutoff != no_cutoff)
    for (const double share : {0.53, 0.999, 1.001})
      distances.push_back(share * function.cutoff / unit);
  for (double &distance : distances) distance = std::abs(distance);
  const std::vector<double> theirs = oracle.switch_values(keywords, distances);
  for (std::size_t k = 0; k < distances.size(); ++k) {
    const double ours = switch_value(function, distances[k] * unit);
    if (!(std::abs(ours - theirs[k]) <= 1e-10 * std::max(1.0, std::abs(ours))))
      throw Failure("at " + format_number(distances[k]) + ", PLUMED's " + keywords + " is " +
                    exact_text(theirs[k]) + " and ours " + exact_text(ours));
  }
}

} // namespace

double switch_value(const Switch &function, double r)
{
  Reduction below = Reduction::of<Threshold>();
  below.threshold = function;
  return Threshold(below, {}).at(r).value;
}

std::string plain_definition(const std::string &definition)
{
  const Words words = split_words(definition);
  if (words.size() < 2 || words[0] != words[1]) return definition;
  return definition.substr(definition.find(words[1], definition.find(words[0]) + 1));
}

void require_starts_at_zero(const Switch &function)
{
  if (function.d0 < 0) throw Failure("we take no negative D_0 in a function of distance");
}

Switch translate_threshold(const std::string &definition, double unit, PlumedOracle &oracle)
{
  const std::string plain = plain_definition(definition);
  const Switch function = parse(plain, unit, oracle);
  compare(function, unit, "SWITCH={" + plain + "}", oracle);
  return function;
}

Switch translate_switch(const std::string &definition, double unit, PlumedOracle &oracle)
{
  const Switch function = translate_threshold(definition, unit, oracle);
  require_starts_at_zero(function);
  return function;
}

Switch translate_action_switch(PlumedKeywords &in, PlumedOracle &oracle,
                               const SwitchDefaults &defaults)
{
  const double unit = defaults.is_of_length ? oracle.length_unit() : 1;
  const auto translate = defaults.is_of_length ? translate_switch : translate_threshold;
  if (const auto definition = in.text("SWITCH")) return translate(*definition, unit, oracle);
  const double r0 = in.required_number("R_0");
  const double d0 = in.number("D_0").value_or(0);
  const double n = in.number("NN").value_or(defaults.nn);
  const double given_m = in.number("MM").value_or(0);
  const double m = given_m == 0 ? 2 * n : given_m;
  if (n <= 0 || m <= n) throw Failure("we take only 0 < NN < MM");
  const std::string keywords = "R_0=" + exact_text(r0) + " D_0=" + exact_text(d0) +
                               " NN=" + exact_text(n) + " MM=" + exact_text(m);
  const std::string definition = "RATIONAL " + keywords + " D_MAX=";
  if (defaults.d_max) return translate(definition + exact_text(*defaults.d_max), unit, oracle);
  // Where the tail, x^(n - m), has fallen to 1e-5.
  const Switch function =
      parse(definition + exact_text(d0 + r0 * std::pow(1e5, 1 / (m - n))), unit, oracle);
  compare(function, unit, keywords, oracle);
  if (defaults.is_of_length) require_starts_at_zero(function);
  return function;
}

} // namespace gpucoord
