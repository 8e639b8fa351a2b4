#include "graph/definition.h"

#include "core/failure.h"

#include <map>

namespace gpucoord {
namespace {

std::string setting(const char *keyword, double value)
{
  return std::string(" ") + keyword + " " + format_number(value);
}

std::string words_for(const SiteList &sites)
{
  std::map<std::string, std::int64_t> counts;
  for (const SitePart &part : sites) {
    if (part.kind == SitePart::Kind::atoms)
      counts["atom"] += id_count(part.ids);
    else if (part.kind == SitePart::Kind::point)
      ++counts["point"];
    else
      ++counts[part.equal_weights ? "geometric centre" : "mass centre"];
  }
  if (counts.size() == 1 && counts.count("atom") != 0 && counts["atom"] == 1)
    return "atom " + std::to_string(sites[0].ids[0].first);
  std::string text;
  for (const auto &[kind, count] : counts)
    text += (text.empty() ? "" : " and ") + std::to_string(count) + " " + kind +
            (count == 1 ? "" : "s");
  return text;
}

std::string words_for(const Switch &function)
{
  const Shape<double> &shape = function.shape;
  const std::string cutoff =
      function.cutoff == no_cutoff ? " cutoff none" : setting("cutoff", function.cutoff);
  if (function.d0 >= function.cutoff) return "{1 up to" + cutoff + "}";
  std::string text = switch_names[static_cast<int>(shape.kind)];
  const Vec3d &metric = function.metric;
  if (shape.kind == SwitchKind::q)
    text +=
        setting("beta", 1 / function.r0) + setting("middle", function.d0 + shape.b * function.r0);
  else if (metric.x != 1 || metric.y != 1 || metric.z != 1)
    text += setting("r0xyz", 1 / metric.x) + " " + format_number(1 / metric.y) + " " +
            format_number(1 / metric.z);
  else
    text += setting("r0", function.r0);
  if (function.d0 != 0) text += setting("d0", function.d0);
  if (shape.kind == SwitchKind::rational) text += setting("nn", shape.n) + setting("mm", shape.m);
  if (shape.kind == SwitchKind::smap) text += setting("a", shape.a) + setting("b", shape.b);
  return "{" + text + cutoff + (function.floor != 0 ? " stretched}" : "}");
}

std::string words_for(const Reduction &reduction)
{
  const Window &window = reduction.window;
  switch (reduction.kind) {
    case Reduction::Kind::sum: return "sum";
    case Reduction::Kind::mean: return "mean";
    case Reduction::Kind::lessthan: return "lessthan " + words_for(reduction.threshold);
    case Reduction::Kind::morethan: return "morethan " + words_for(reduction.threshold);
    case Reduction::Kind::between:
      return "between " + format_number(window.lower) + setting("and", window.upper) +
             setting(window.triangular ? "with triangles of" : "with Gaussians of", window.width);
    case Reduction::Kind::moment: return "moment " + std::to_string(reduction.order);
    case Reduction::Kind::softmax: return "softmax " + format_number(reduction.width);
    case Reduction::Kind::softmin: return "softmin " + format_number(reduction.width);
    case Reduction::Kind::min: return "min " + format_number(reduction.width);
    case Reduction::Kind::lowest: return "lowest";
    case Reduction::Kind::highest: return "highest";
  }
  return "";
}

// Each quantity of a chain is named [1], [2] and so on.
struct QuantityInWords {
  std::string source;

  static std::string name(int quantity) { return "[" + std::to_string(quantity + 1) + "]"; }

  std::string operator()(const NeighborCount & /*count*/) const { return "the coordination"; }
  template <int most> std::string operator()(const Harmonics<most> &harmonics) const
  {
    const auto [degree, scale] = harmonics.tied();
    return "q" + std::to_string(degree) + (scale != 1 ? setting("times", scale) : "");
  }
  std::string operator()(const CubicHarmonic &harmonic) const
  {
    const auto [alpha, phi, theta, psi, averaged] = harmonic.tied();
    return (averaged ? "fccubic" : "unnormalised fccubic") + setting("alpha", alpha) +
           setting("euler", phi) + " " + format_number(theta) + " " + format_number(psi);
  }
  std::string operator()(const Environment &environment) const
  {
    return "the similarity to " + std::to_string(environment.references) + " environment(s)" +
           setting("sigma", 0.5 / std::sqrt(environment.sharpness)) +
           (environment.references > 1 ? setting("lambda", environment.lambda) : "");
  }
  std::string operator()(const Local &local) const
  {
    return local.dots ? "the mean dot product" : "the local average";
  }

  std::string operator()(const PlainSites &plain) const { return words_for(plain.sites); }
  std::string operator()(const BondSum &bonds) const
  {
    std::string neighbors;
    for (const Shell &shell : bonds.shells) neighbors += " " + name(shell.neighbors);
    const std::string measure =
        bonds.shells.empty() ? "nothing" : std::visit(*this, bonds.shells[0].evaluator);
    return measure + " of " + source + " with" + neighbors + " by " + words_for(bonds.function);
  }
  std::string operator()(const Region &region) const
  {
    std::string text = source + (region.outside ? " outside" : " inside") + " the region round " +
                       words_for(region.origin);
    for (std::size_t k = 0; k < region.bound.size(); ++k)
      if (const auto &bound = region.bound[k])
        text += std::string(", ") + "xyzr"[k] + " " + words_for(*bound);
    return text;
  }
  std::string operator()(const Filter &filter) const
  {
    return source + " weighted by " + name(filter.judge) + " " + words_for(filter.bound);
  }
  std::string operator()(const Cluster &cluster) const
  {
    return (cluster.counts_sites ? "the sites of cluster " : "cluster ") +
           std::to_string(cluster.rank) + " of " + source +
           setting("linked within", cluster.cutoff);
  }
  std::string operator()(const UnitVectors & /*unit*/) const
  {
    return "the unit vectors of " + source;
  }
  std::string operator()(const Alignment & /*alignment*/) const
  {
    return "the vectors of " + source + " along their sum";
  }
  std::string operator()(const Presence &presence) const
  {
    return source + (presence.scales_values ? " times its weights" : " with weights of 0 or 1");
  }
};

std::string words_for(const Chain &chain)
{
  std::string text;
  for (int k = 0; k < chain.size(); ++k)
    text += (k == 0 ? " " : "; ") + QuantityInWords::name(k) + " is " +
            std::visit(QuantityInWords{QuantityInWords::name(chain[k].source)}, chain[k].operation);
  return QuantityInWords::name(chain.size() - 1) + ", where" + text;
}

} // namespace

std::string definition_of(const Colvar &colvar)
{
  const Field &field = colvar.field;
  const std::string reduction = words_for(colvar.reduction) + " of ";
  if (field.is_order_parameter()) return reduction + words_for(field.chain);
  const std::string function = field.distance ? "the distance" : words_for(field.function);
  const std::string first = words_for(field.side[0]);
  const std::string pairs = field.pairs ? std::to_string(field.pairs->size()) + " listed pairs"
                            : field.within_one_side()
                                ? "the pairs within " + first
                                : "the pairs of " + first + " with " + words_for(field.side[1]);
  const bool by_site = colvar.reduction.kind != Reduction::Kind::sum && !field.distance;
  return reduction + (by_site ? "each site's sum of " : "") + function + " over " + pairs +
         (field.periodic ? "" : ", without images");
}

} // namespace gpucoord
