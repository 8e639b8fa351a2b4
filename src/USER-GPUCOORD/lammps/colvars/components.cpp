#include "lammps/colvars/components.h"

#include "core/failure.h"
#include "lammps/colvars/translation.h"

#include "colvar.h"
#include "colvarcomp.h"

namespace gpucoord {
namespace {

struct Parsing {
  ComponentRules rules;
  MadeComponents &made;
  Translator translator;
  std::map<std::string, int> taken;
  bool has_tolerance = false;
};

std::string colvar_being_read() { return cvm::main()->variables()->back()->name; }

// Without a port, it is the stock component.
template <class Stock> class Ported : public Stock {
public:
  explicit Ported(Parsing &parsing) : parsing_(&parsing) {}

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

  void open_port(Parsing &parsing, const std::string &definition)
  {
    port_ = std::make_shared<ComponentPort>(ComponentPort{colvar_being_read(), definition});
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
    const std::string name = coordination_names[static_cast<int>(kind)];
    const Translation found = parsing.translator.translate(kind, config);
    if (!found.obstacle.empty()) {
      const std::string what = name + " of colvar '" + colvar_being_read() + "'";
      if (parsing.rules.takeover == ColvarsTakeover::all)
        throw Failure("with 'takeover all', " + what + " can't be left with Colvars, but " +
                      found.obstacle);
      parsing.made.log.push_back(what + " is left with Colvars: " + found.obstacle);
      return;
    }
    this->open_port(parsing, found.keywords);
    this->init_scalar_boundaries(0, found.upper_boundary);
    // Colvars refuses a keyword that the component has not looked up.
    std::string data;
    for (const std::string &key : found.keys) this->key_lookup(config, key.c_str(), &data);
    ++parsing.taken[name];
    parsing.has_tolerance = parsing.has_tolerance || found.has_tolerance;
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
      open_port(*parsing, "c_" + id);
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

template <class Stock, CoordinationKind kind> void replace(Parsing &parsing)
{
  Factories::table()[coordination_names[static_cast<int>(kind)]] = [&parsing] {
    return new Coordination<Stock, kind>(parsing);
  };
}

} // namespace

void with_our_components(ComponentRules rules, MadeComponents &made,
                         const std::function<void()> &parse)
{
  Parsing parsing{rules, made, Translator(rules.unwraps), {}};
  struct Restorer {
    Factories::Table stock;
    ~Restorer() { Factories::table().swap(stock); }
  } restorer{Factories::table()};
  Factories::table()["gpucoord"] = [&parsing] { return new ComputeComponent(parsing); };
  if (rules.takeover != ColvarsTakeover::none) {
    replace<colvar::coordnum, CoordinationKind::two_groups>(parsing);
    replace<colvar::selfcoordnum, CoordinationKind::one_group>(parsing);
    replace<colvar::groupcoordnum, CoordinationKind::two_centres>(parsing);
  }
  parse();
  for (const auto &[name, count] : parsing.taken)
    made.log.push_back("took over " + std::to_string(count) + " " + name);
  if (parsing.has_tolerance)
    made.log.emplace_back(
        "with 'tolerance', pairs are exact on every step, whatever pairListFrequency is");
}

} // namespace gpucoord
