#include "input/expression_keywords.h"

#include "core/failure.h"
#include "input/expression.h"
#include "input/keywords.h"
#include "ops/axis.h"
#include "ops/pair_expression.h"
#include "ops/stack.h"
#include "ops/transfer.h"

#include <algorithm>
#include <cctype>

namespace gpucoord {
namespace {

struct NamedCompute {
  std::string name;
  std::string id;
};

bool is_identifier(const std::string &name)
{
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
  return is_letter(name[0]) && std::all_of(name.begin(), name.end(), [&](unsigned char c) {
           return is_letter(c) || std::isdigit(c) != 0;
         });
}

// The expression, and the computes that it has names for.
class ExpressionParser : public SharedParser {
public:
  ExpressionParser(Arguments &arguments, const std::string &group, const FindGraph &find)
      : SharedParser(arguments, group, find), text(arguments.word("the expression")), in_(arguments)
  {
  }

  // `read_own` returns false for a keyword that is not the style's own.
  template <class ReadOwn> void read_all(const ReadOwn &read_own)
  {
    while (!in_.done()) {
      if (in_.accept("with")) {
        do read_name();
        while (in_.next_starts_with("c_", 1) && !in_.next_is("sites") &&
               !in_.next_is("neighbors") && !in_.next_is("filter"));
      } else if (const std::string key = in_.keyword(); !read_own(key)) {
        read(key);
      }
    }
  }

  // An empty name holds the place of a variable that isn't there.
  [[nodiscard]] const Instruction *compile(const FormulaNames &names) const
  {
    std::set<std::string> taken{"pi"};
    for (const auto &entry : names.definitions) taken.insert(entry.first);
    for (const std::string &name : names.variables)
      if (!name.empty() && !taken.insert(name).second)
        throw Failure("'" + name + "' would have two meanings in the expression '" + text +
                      "': give 'with' another name");
    return formula_of(text, names);
  }

  // The node that has the compute's values on the sites of another.
  int add_values(const NamedCompute &compute, int node)
  {
    const int source = add_source(compute.id);
    const int own_sites = graph.traits(node).sites;
    if (graph.traits(source).sites == own_sites) return source;
    const Transfer transfer{"the expression '" + text + "' reads c_" + compute.id +
                            " on a site that isn't among that compute's"};
    return graph.add(transfer, {own_sites, source});
  }

  std::string text;
  std::vector<NamedCompute> computes;

private:
  void read_name()
  {
    const std::string name = in_.word("the name after 'with'");
    if (!is_identifier(name))
      throw Failure("the name after 'with' must have only letters, digits and '_', and not start "
                    "with a digit, but is '" +
                    name + "'");
    if (computes.size() == most_named_values)
      throw Failure("an expression can take at most " + std::to_string(most_named_values) +
                    " computes");
    computes.push_back({name, in_.compute_id("the compute of the name '" + name + "'")});
  }

  Arguments &in_;
};

class PairParser : public ExpressionParser {
public:
  using ExpressionParser::ExpressionParser;

  [[nodiscard]] FormulaNames names() const
  {
    FormulaNames names{{"r2", "dx", "dy", "dz", "cosij"}, {{"r", {"sqrt", {{"r2", {}}}}}}};
    names.variables.resize(PairVariable::count);
    for (int k = 0; k < count_of(computes); ++k) {
      names.variables[PairVariable::of_site + k] = computes[k].name + "i";
      names.variables[PairVariable::of_neighbor + k] = computes[k].name + "j";
    }
    return names;
  }

  // Gives one end of the pairs the vector that the formula reads. `wanted` has a bit for each
  // compute.
  int add_numbers(int node, unsigned wanted, bool needs_axis)
  {
    const int own_sites = graph.traits(node).sites;
    std::vector<int> inputs{node};
    for (std::size_t k = 0; k < computes.size(); ++k)
      inputs.push_back((wanted >> k & 1U) != 0 ? add_values(computes[k], node) : own_sites);
    if (needs_axis) inputs.push_back(add_axes(own_sites));
    return inputs.size() == 1 ? node : graph.add(Stack{needs_axis}, inputs);
  }

  std::array<int, 2> axis{};

private:
  int add_axes(int centres)
  {
    SiteList ends = graph.sites_of(centres).list;
    if (axis[0] == 0 || ends.size() != 1 || ends[0].kind != SitePart::Kind::molecule_centres)
      throw Failure(
          "the expression '" + text +
          "' reads cosij, which needs 'axis', and centres 'per molecule' at both ends of a pair");
    ends[0].ends = axis;
    return graph.add(Axis{}, {centres, graph.add_sites(ends)});
  }
};

} // namespace

Colvar parse_pair(const std::string &group, Arguments in, const FindGraph &find)
{
  constexpr int last_place = 1000000;
  PairParser parser(in, group, find);
  double cutoff = 0;
  std::string pair_file;
  parser.read_all([&](const std::string &key) {
    if (key == "cutoff") cutoff = in.positive(key);
    if (key == "pairs") pair_file = in.word(key);
    if (key == "axis")
      parser.axis = {in.integer("axis's first atom", 1, last_place),
                     in.integer("axis's second atom", 1, last_place)};
    return key == "cutoff" || key == "pairs" || key == "axis";
  });
  if (!in.saw("cutoff")) throw Failure("keyword 'cutoff' is required");
  if (in.saw("axis") && parser.axis[0] == parser.axis[1])
    throw Failure("an axis needs two different atoms");
  const Instruction *formula = parser.compile(parser.names());
  // Even a compute that the expression doesn't read must exist.
  for (const NamedCompute &compute : parser.computes) parser.add_source(compute.id);

  const unsigned read = variables_in(formula);
  if (read >> PairVariable::dx == 0)
    return finish_coordination(
        in, parser, [&] { return Switch::of_square(formula, cutoff); }, pair_file);
  if (in.saw("pairs"))
    throw Failure("with 'pairs', the expression '" + parser.text + "' may read only r");

  const int sites = parser.add_sites();
  const int neighbors = parser.add_neighbors();
  const unsigned of_site = read >> PairVariable::of_site;
  const unsigned of_neighbor = read >> PairVariable::of_neighbor;
  // One array then serves both ends.
  const unsigned shared = sites == neighbors ? of_site | of_neighbor : 0;
  const bool needs_axis = (read >> PairVariable::cosine & 1U) != 0;
  const int sum =
      parser.graph.add(PairExpression{formula, cutoff, count_of(parser.computes)},
                       {parser.add_numbers(sites, of_site | shared, needs_axis),
                        parser.add_numbers(neighbors, of_neighbor | shared, needs_axis)});
  Colvar colvar = parser.colvar_of(parser.weigh_sites(sum));
  colvar.counts_pairs_once = !parser.sites.has_second() && !parser.needs_other_nodes();
  return colvar;
}

Colvar parse_map(const std::string &group, Arguments in, const FindGraph &find)
{
  ExpressionParser parser(in, group, find);
  parser.read_all([](const std::string &key) {
    if (key == "group" || key == "ids2" || key == "point" || key == "neighbors" || key == "apply")
      throw Failure("a map looks at no neighbours, so it takes no '" + key + "'");
    return false;
  });
  if (parser.computes.empty()) throw Failure("keyword 'with' is required");
  FormulaNames names;
  for (const NamedCompute &compute : parser.computes) names.variables.push_back(compute.name);
  const Instruction *formula = parser.compile(names);

  const bool has_own_sites =
      group != "all" || in.saw("ids1") || in.saw("center") || in.saw("sites");
  const int sites = parser.add_sites(has_own_sites ? "" : parser.computes[0].id);
  std::vector<int> inputs{sites};
  for (const NamedCompute &compute : parser.computes)
    inputs.push_back(parser.add_values(compute, sites));
  return parser.colvar_of(parser.weigh_sites(parser.graph.add(MapExpression{formula}, inputs)));
}

} // namespace gpucoord
