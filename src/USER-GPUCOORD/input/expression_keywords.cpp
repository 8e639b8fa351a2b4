#include "input/expression_keywords.h"

#include "core/failure.h"
#include "input/expression.h"
#include "input/keywords.h"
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

  void read_all(const std::function<bool(const std::string &)> &read_own)
  {
    SharedParser::read_all(read_own, [&] {
      if (!in_.accept("with")) return false;
      do read_name();
      while (in_.next_starts_with("c_", 1) && !in_.next_is("sites") && !in_.next_is("neighbors") &&
             !in_.next_is("filter"));
      return true;
    });
  }

  [[nodiscard]] std::vector<std::string> names() const
  {
    std::vector<std::string> all(computes.size());
    for (std::size_t k = 0; k < all.size(); ++k) all[k] = computes[k].name;
    return all;
  }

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
    require_room_for_names(computes.size() + 1);
    computes.push_back({name, in_.compute_id("the compute of the name '" + name + "'")});
  }

  Arguments &in_;
};

class PairParser : public ExpressionParser {
public:
  using ExpressionParser::ExpressionParser;

  // Gives one end of the pairs the vector that the formula reads. `wanted` has a bit for each
  // compute.
  int add_numbers(int node, unsigned wanted, bool needs_axis)
  {
    const int own_sites = graph.traits(node).sites;
    std::vector<int> inputs{node};
    for (std::size_t k = 0; k < computes.size(); ++k)
      inputs.push_back((wanted >> k & 1U) != 0 ? add_values(computes[k], node) : own_sites);
    if (needs_axis)
      inputs.push_back(add_axes(own_sites, "the expression '" + text + "' reads cosij, which"));
    return inputs.size() == 1 ? node : graph.add(Stack{needs_axis}, inputs);
  }
};

} // namespace

Colvar parse_pair(const std::string &group, Arguments in, const FindGraph &find)
{
  PairParser parser(in, group, find);
  double cutoff = 0;

  parser.read_all([&](const std::string &key) {
    if (key == "cutoff") cutoff = in.positive(key);
    return key == "cutoff" || parser.read_pair_file(key) || parser.read_axis(key);
  });
  if (!in.saw("cutoff")) throw Failure("keyword 'cutoff' is required");
  const Instruction *formula = parser.compile(names_of_pair(parser.names()));
  // Even a compute that the expression doesn't read must exist.
  for (const NamedCompute &compute : parser.computes) parser.require_source(compute.id);

  const unsigned read = variables_in(formula);
  if (read >> PairVariable::dx == 0)
    return finish_coordination(in, parser, [&] { return Switch::of_square(formula, cutoff); });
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
      parser.graph.add(PairExpression{formula, Switch::step(cutoff), count_of(parser.computes)},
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
    SharedParser::refuse_neighbors(key, "a map looks at no neighbours");
    return false;
  });
  if (parser.computes.empty()) throw Failure("keyword 'with' is required");
  const Instruction *formula = parser.compile({parser.names(), {}});
  const bool has_own_sites =
      group != "all" || in.saw("ids1") || in.saw("center") || in.saw("sites");
  const int sites = parser.add_sites(has_own_sites ? "" : parser.computes[0].id);
  std::vector<int> inputs{sites};
  for (const NamedCompute &compute : parser.computes)
    inputs.push_back(parser.add_values(compute, sites));
  return parser.colvar_of(parser.weigh_sites(parser.graph.add(MapExpression{formula}, inputs)));
}

} // namespace gpucoord
