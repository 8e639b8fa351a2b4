// The operations that lead to a variable, each after its inputs. See ops/base/operation.h.
#pragma once

#include "neighbor/site_list.h"
#include "ops/base/operation.h"

#include <unordered_map>

namespace gpucoord {

// Well above real use: published inputs reach 7.
constexpr int most_nodes_of_colvar = 200;

// Where a graph starts: a value and a weight of 1 on each site.
struct Sites {
  SiteList list;
  bool excludes_molecules = false;
};

// Each function that adds a node returns its number, which is that of an equal one if the graph has
// it already. They throw if it makes no sense.
class Graph {
public:
  int add_sites(SiteList list, bool excludes_molecules = false);

  template <class Operation> int add(Operation operation, std::vector<int> inputs)
  {
    return insert({std::make_shared<Held<Operation>>(std::move(operation)), {}, std::move(inputs)});
  }

  // Returns the number of the other's last node. Nodes are equal only within one `variant`, which
  // is given for the last and for those before it.
  int add_all(const Graph &other, int last_variant = 0, int earlier_variant = 0);

  // That node, and all that it is made from.
  [[nodiscard]] Graph up_to(int node) const;

  // The same as numbers, in order, for several nodes.
  [[nodiscard]] std::vector<int> ancestry(std::vector<int> nodes) const;

  [[nodiscard]] int size() const { return count_of(nodes_); }
  [[nodiscard]] int last() const { return size() - 1; }
  [[nodiscard]] const Traits &traits(int node) const { return nodes_[node].traits; }
  [[nodiscard]] const Traits &traits() const { return nodes_.back().traits; }
  [[nodiscard]] const std::vector<int> &inputs(int node) const { return nodes_[node].inputs; }
  [[nodiscard]] const Sites &sites_of(int node) const { return nodes_[traits(node).sites].sites; }

  // Null if the node is of another kind.
  template <class Operation> [[nodiscard]] const Operation *as(int node) const
  {
    const auto *held = dynamic_cast<const Held<Operation> *>(nodes_[node].operation.get());
    return held != nullptr ? &held->operation : nullptr;
  }

  // Of all its sites. A caller may change their groups' bits, and how their centres are made whole.
  [[nodiscard]] std::vector<const SiteList *> sides() const;
  std::vector<SiteList *> sides();

  [[nodiscard]] std::string words(int node, const InputNames &inputs) const
  {
    return nodes_[node].operation->words(inputs);
  }

  // The graph must outlive it.
  [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const;

private:
  struct AnyOperation {
    virtual ~AnyOperation() = default;
    [[nodiscard]] virtual bool equals(const AnyOperation &other) const = 0;
    virtual void describe(Traits &made, const InputTraits &inputs) const = 0;
    [[nodiscard]] virtual std::string words(const InputNames &inputs) const = 0;
    [[nodiscard]] virtual std::unique_ptr<Node> make_node(const NodeSetup &setup) const = 0;
  };

  template <class Operation> struct Held final : AnyOperation {
    explicit Held(Operation given) : operation(std::move(given)) {}

    [[nodiscard]] bool equals(const AnyOperation &other) const override
    {
      const auto *held = dynamic_cast<const Held *>(&other);
      return held != nullptr && held->operation.tied() == operation.tied();
    }
    void describe(Traits &made, const InputTraits &inputs) const override
    {
      operation.describe(made, inputs);
    }
    [[nodiscard]] std::string words(const InputNames &inputs) const override
    {
      return operation.words(inputs);
    }
    [[nodiscard]] std::unique_ptr<Node> make_node(const NodeSetup &setup) const override
    {
      return operation.make_node(setup);
    }

    Operation operation;
  };

  struct Entry {
    std::shared_ptr<const AnyOperation> operation; // Null for sites.
    Sites sites;
    std::vector<int> inputs;
    int variant = 0;
    Traits traits{};

    [[nodiscard]] std::size_t hash() const;
    [[nodiscard]] bool equals(const Entry &other) const;
  };

  int insert(Entry entry);
  int add_nodes(const Graph &other, const std::vector<int> &nodes, int last_variant,
                int earlier_variant);
  [[nodiscard]] Traits traits_of(const Entry &entry) const;

  std::vector<Entry> nodes_;
  std::unordered_multimap<std::size_t, int> by_hash_;
};

} // namespace gpucoord
