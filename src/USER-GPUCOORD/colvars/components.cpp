#include "colvars/components.h"

#include "colvars/images.h"
#include "colvars/pair_sums.h"
#include "colvars/takeover_check.h"
#include "colvars/versions.h"
#include "core/failure.h"
#include "graph/definition.h"

#include "colvar.h"
#include "colvarcomp.h"

#include <algorithm>

namespace gpucoord {
namespace {

std::string colvar_being_read() { return cvm::main()->variables()->back()->name; }

std::string title(const std::string &type)
{
  return type + " of colvar '" + colvar_being_read() + "'";
}

struct Parsing {
  ComponentRules rules;
  MadeComponents &made;
  TakeoverCheck &check;
  Translator translator;
  std::map<std::string, int> taken;

  void leave(const std::string &what, const std::string &reason) const
  {
    if (rules.takeover == ColvarsTakeover::all)
      throw Failure("with 'takeover all', " + what + " can't be left with Colvars, but " + reason);
    made.log.push_back(what + " is left with Colvars: " + reason);
  }

  // False if it stays with Colvars.
  bool take(CoordinationKind kind, const std::string &config, const Translation &found,
            bool is_nested)
  {
    using Kind = TakeoverCheck::Verdict::Kind;
    const std::string type = coordination_names[static_cast<int>(kind)];
    const TakeoverCheck::Verdict verdict =
        found.obstacle.empty() ? check(kind, config, found)
                               : TakeoverCheck::Verdict{Kind::differs, found.obstacle};
    if (verdict.kind == Kind::differs) {
      leave(title(type), verdict.text);
      return false;
    }
    ++taken[type];
    made.log.push_back(title(type) + " is the " + definition_of(found.colvar) +
                       (verdict.kind == Kind::agrees
                            ? ". Its value and gradient match Colvars' own on "
                            : ". It has not been checked against Colvars' own, since ") +
                       verdict.text);
    if (found.keeps_pairs)
      made.warnings.emplace_back("with 'tolerance', pairs are exact on every step, while Colvars "
                                 "would renew them only every pairListFrequency steps");
    if (found.has_tolerance && !has_exact_tolerance_force)
      made.warnings.emplace_back("with 'tolerance', the force is the gradient of the value, while "
                                 "this Colvars' own would be too small");
    if (is_nested && kind != CoordinationKind::two_centres)
      made.warnings.push_back(
          "a " + type + " inside another component exerts its force, which Colvars would lose");
    return true;
  }
};

// Without a port, it is the stock component.
template <class Stock> class Ported : public Stock {
public:
  template <class... Arguments>
  explicit Ported(Parsing &parsing, Arguments &...of_stock) : Stock(of_stock...), parsing_(&parsing)
  {
  }

  void calc_value() override
  {
    if (port_)
      this->x.real_value = port_->value;
    else if constexpr (!std::is_abstract_v<Stock>)
      Stock::calc_value();
  }

  void calc_gradients() override
  {
    if (!port_) Stock::calc_gradients();
  }

  void apply_force(const colvarvalue &force) override
  {
    if (port_)
      port_->slope -= force.real_value;
    else
      Stock::apply_force(force);
  }

protected:
  // Null after the first call: a script may call init() again, to change a coefficient.
  Parsing *take_parsing() { return std::exchange(parsing_, nullptr); }
  [[nodiscard]] bool has_port() const { return port_ != nullptr; }

  void open_port(Parsing &parsing, ComponentPort port)
  {
    port_ = std::make_shared<ComponentPort>(std::move(port));
    parsing.made.ports.push_back(port_);
    this->disable(colvardeps::f_cvc_explicit_gradient);
    this->provide(colvardeps::f_cvc_inv_gradient, false);
    this->provide(colvardeps::f_cvc_Jacobian, false);
  }

private:
  Parsing *parsing_;
  std::shared_ptr<ComponentPort> port_;
};

template <class Stock, CoordinationKind kind> class Coordination final : public Ported<Stock> {
public:
  using Ported<Stock>::Ported;

  int init(const std::string &config) override
  {
    if (Parsing *parsing = this->take_parsing()) try_to_take(*parsing, config);
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the stock one would make the atom groups
    return this->has_port() ? colvar::cvc::init(config) : Stock::init(config);
  }

private:
  void try_to_take(Parsing &parsing, const std::string &config)
  {
    const Translation found = parsing.translator.translate(kind, config);
    const bool is_nested = components_of(*cvm::main()->variables()->back()).back().get() != this;
    if (!parsing.take(kind, config, found, is_nested)) return;
    this->open_port(parsing, {colvar_being_read(), found.keywords, found.has_centre_of_atoms,
                              found.colvar.field.cutoff()});
    this->init_scalar_boundaries(0, found.upper_boundary);
    // Colvars refuses a keyword that the component has not looked up.
    std::string data;
    for (const std::string &key : found.keys) this->key_lookup(config, key.c_str(), &data);
  }
};

class ComputeComponent final : public Ported<colvar::cvc> {
public:
  explicit ComputeComponent(Parsing &parsing) : Ported(parsing)
  {
    function_types.emplace_back("gpucoord");
    x.type(colvarvalue::type_scalar);
  }

  int init(const std::string &config) override
  {
    if (Parsing *parsing = take_parsing()) {
      std::string id;
      if (!get_keyval(config, "compute", id))
        throw Failure("the gpucoord component of colvar '" + colvar_being_read() +
                      "' needs 'compute ID'");
      open_port(*parsing, {colvar_being_read(), "c_" + id});
    }
    return cvc::init(config);
  }
};

// Colvars keeps its factories in a protected table, which must not outlive a plugin's code.
class Factories : colvar {
public:
  using Table = decltype(global_cvc_map);

  static Table &table()
  {
    if (global_cvc_map.empty()) Factories().define_component_types();
    return global_cvc_map;
  }
};

template <class Stock, CoordinationKind kind> void replace(Parsing &parsing, ImageTally &tally)
{
  Factories::table()[coordination_names[static_cast<int>(kind)]] = [&parsing, &tally] {
    return new Coordination<Stock, kind>(parsing, tally);
  };
}

struct Staying {
  std::string type, title;
  const colvar::cvc *component;
};

// Makes Colvars list the components that it makes, other than coordination numbers.
void list_others(std::vector<Staying> &list)
{
  for (auto &[type, factory] : Factories::table()) {
    if (std::count(std::begin(coordination_names), std::end(coordination_names), type) != 0)
      continue;
    factory = [&list, type = type, make = factory] {
      colvar::cvc *component = make();
      list.push_back({type, title(type), component});
      return component;
    };
  }
}

} // namespace

void with_our_components(ComponentRules rules, MadeComponents &made, ImageTally &tally,
                         TakeoverCheck &check, const std::function<void()> &parse)
{
  Parsing parsing{rules, made, check, Translator(rules.unwraps), {}};
  struct Restorer {
    Factories::Table stock;
    ~Restorer() { Factories::table().swap(stock); }
  } restorer{Factories::table()};
  add_images_to(Factories::table(), tally);
  std::vector<Staying> others;
  if (rules.takeover != ColvarsTakeover::none) {
    list_others(others);
    replace<PairsWithImages<colvar::coordnum>, CoordinationKind::two_groups>(parsing, tally);
    replace<PairsWithImages<colvar::selfcoordnum>, CoordinationKind::one_group>(parsing, tally);
    replace<WithImages<colvar::groupcoordnum>, CoordinationKind::two_centres>(parsing, tally);
  }
  Factories::table()["gpucoord"] = [&parsing] { return new ComputeComponent(parsing); };
  parse();
  for (const Staying &other : others)
    if (const std::string reason = costly_sum(other.type, *other.component); !reason.empty())
      parsing.leave(other.title, reason);
  for (const auto &[name, count] : parsing.taken)
    made.log.push_back("took over " + std::to_string(count) + " " + name);
}

} // namespace gpucoord
