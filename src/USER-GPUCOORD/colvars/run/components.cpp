#include "colvars/run/components.h"

#include "colvars/run/images.h"
#include "colvars/translate/pair_sums.h"
#include "core/failure.h"
#include "graph/definition.h"

#include <algorithm>

namespace gpucoord {
namespace {

using Kind = CoordNum::Kind;

std::string title(const std::string &type)
{
  return type + " of colvar '" + colvar_being_read().name + "'";
}

// Decides which sums we compute, while one configuration is read.
struct Takeover {
  const ColvarsSettings &settings;
  TakeoverCheck check;
  CoordNumReader reader{};
  MadeComponents made{};
  std::map<std::string, int> taken{};

  void leave(const std::string &what, const std::string &reason)
  {
    if (settings.takeover == ColvarsTakeover::all)
      throw Failure("with 'takeover all', " + what + " can't be left with Colvars, but " + reason);
    made.log.push_back(what + " is left with Colvars: " + reason);
  }

  // Nothing if it stays with Colvars.
  std::optional<CoordNumText> take(Kind kind, const std::string &config, bool is_nested)
  {
    const std::string type = CoordNum::names[static_cast<int>(kind)];
    CoordNumText text;
    try {
      text = reader.read(kind, config);
      if (!settings.unwraps && text.sum.has_centre_of_atoms())
        throw Obstacle("with 'unwrap no', its centres are those of wrapped positions");
      const std::string definition = definition_of(to_colvar(text.sum));
      made.log.push_back(title(type) + " is the " + definition + ". " + check(text));
    } catch (const Obstacle &obstacle) {
      // One pair costs Colvars nothing.
      if (kind == Kind::hydrogen_bond)
        made.log.push_back(title(type) + " is left with Colvars: " + obstacle.what());
      else
        leave(title(type), obstacle.what());
      return {};
    }
    ++taken[type];
    if (text.keeps_pairs)
      made.warnings.emplace_back("with 'tolerance', pairs are exact on every step, while Colvars "
                                 "would renew them only every pairListFrequency steps");
    if (text.sum.form.tolerance != 0 && !has_exact_tolerance_force)
      made.warnings.emplace_back("with 'tolerance', the force is the gradient of the value, while "
                                 "this Colvars' own would be too small");
    if (is_nested && (kind == Kind::two_groups || kind == Kind::one_group))
      made.warnings.push_back(
          "a " + type + " inside another component exerts its force, which Colvars would lose");
    return text;
  }
};

// Without a port, it is the stock component.
template <class Stock> class Ported : public Stock {
public:
  explicit Ported(Takeover &takeover) : takeover_(&takeover) {}

  void calc_value() override
  {
    if (port_)
      this->x.real_value = port_->sum.component_of(port_->value).first;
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
      port_->slope -= force.real_value * port_->sum.component_of(port_->value).second;
    else
      Stock::apply_force(force);
  }

protected:
  void open_port(const std::string &compute, const CoordNum &sum)
  {
    port_ = std::make_shared<ComponentPort>(ComponentPort{colvar_being_read().name, compute, sum});
    takeover_->made.ports.push_back(port_);
    this->disable(colvardeps::f_cvc_explicit_gradient);
    this->provide(colvardeps::f_cvc_inv_gradient, false);
    this->provide(colvardeps::f_cvc_Jacobian, false);
  }

  Takeover *takeover_; // Null after init(), which a script may call again to change a coefficient.
  std::shared_ptr<ComponentPort> port_;
};

template <class Stock, Kind kind> class CoordNumComponent final : public Ported<Stock> {
public:
  using Ported<Stock>::Ported;

  int init(const std::string &config) override
  {
    if (this->takeover_ != nullptr) try_to_take(config);
    this->takeover_ = nullptr;
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the stock one would make the atom groups
    return this->port_ ? colvar::cvc::init(config) : Stock::init(config);
  }

private:
  void try_to_take(const std::string &config)
  {
    const bool is_nested = components_of(colvar_being_read()).back().get() != this;
    const std::optional<CoordNumText> text = this->takeover_->take(kind, config, is_nested);
    if (!text) return;
    this->open_port("", text->sum);
    // As Colvars would set them.
    const auto first = static_cast<double>(id_count(text->sum.ids[0]));
    const auto second = text->sum.form.is_centred ? 1 : id_count(text->sum.ids[1]);
    const double most[] = {first * static_cast<double>(second), (first - 1) * (first - 1), 1, 1};
    if constexpr (kind != Kind::inverse_distance)
      this->init_scalar_boundaries(0, most[static_cast<int>(kind)]);
    // Colvars refuses a keyword that the component has not looked up.
    std::string data;
    for (const std::string &key : text->keys) this->key_lookup(config, key.c_str(), &data);
  }
};

class ComputeComponent final : public Ported<colvar::cvc> {
public:
  explicit ComputeComponent(Takeover &takeover) : Ported(takeover)
  {
    function_types.emplace_back("gpucoord");
    x.type(colvarvalue::type_scalar);
  }

  int init(const std::string &config) override
  {
    if (std::string id; takeover_ != nullptr) {
      if (!get_keyval(config, "compute", id))
        throw Failure("the " + title("gpucoord component") + " needs 'compute ID'");
      open_port(id, {});
    }
    takeover_ = nullptr;
    return cvc::init(config);
  }
};

// Colvars keeps its factories in a protected table, which must not outlive a plugin's code.
struct Factories : colvar {
  static ComponentFactories &table()
  {
    if (global_cvc_map.empty()) Factories().define_component_types();
    return global_cvc_map;
  }
};

template <class Stock, Kind kind> void replace(Takeover &takeover)
{
  Factories::table()[CoordNum::names[static_cast<int>(kind)]] = [&takeover] {
    return new CoordNumComponent<Stock, kind>(takeover);
  };
}

} // namespace

MadeComponents read_components(const ColvarsSettings &settings, ColvarsProxy &proxy,
                               const GatherSample &gather)
{
  ComponentFactories &factories = Factories::table();
  const AtScopeEnd restore{[&factories, stock = factories] { factories = stock; }};
  add_images_to(factories);

  Takeover takeover{settings, {proxy, gather}};
  std::vector<std::tuple<std::string, std::string, const colvar::cvc *>> others;
  if (settings.takeover != ColvarsTakeover::none) {
    for (auto &[type, factory] : factories)
      factory = [&others, type = type, make = factory] {
        colvar::cvc *component = make();
        others.emplace_back(type, title(type), component);
        return component;
      };
    replace<PairsWithImages<colvar::coordnum>, Kind::two_groups>(takeover);
    replace<PairsWithImages<colvar::selfcoordnum>, Kind::one_group>(takeover);
    replace<WithImages<colvar::groupcoordnum>, Kind::two_centres>(takeover);
    replace<HydrogenBond, Kind::hydrogen_bond>(takeover);
    replace<InverseDistance, Kind::inverse_distance>(takeover);
  }
  factories["gpucoord"] = [&takeover] { return new ComputeComponent(takeover); };
  proxy.parse_module_config();

  for (const auto &[type, what, component] : others)
    if (const std::string reason = costly_sum(type, *component); !reason.empty())
      takeover.leave(what, reason);
  for (const auto &[type, count] : takeover.taken)
    takeover.made.log.push_back("took over " + std::to_string(count) + " " + type);
  return takeover.made;
}

} // namespace gpucoord
