// What a translator has to work with, and the steps that several of them share.
#pragma once

#include "plumed/translate/translators.h"

namespace gpucoord {

// A node of the source's graph, with what is known of it.
struct SiteInput {
  int node;
  const SiteValues *label = nullptr; // Null for plain atoms.

  [[nodiscard]] SiteValues::Weights weights() const
  {
    return label != nullptr ? label->weights : SiteValues::Weights::none;
  }
};

struct Species {
  SiteInput centres;
  SiteInput neighbors;
};

class PlumedSource {
public:
  PlumedSource(const PlumedAction &action, const PlumedContext &context);

  // The lists of atoms under `first` and `second`, or the one under `single`.
  Sides sides(const std::string &single, const std::string &first, const std::string &second);

  // The list of atoms under a keyword. Unless it is `periodic`, they are in PLUMED's own images.
  SiteList list(const std::string &key, bool periodic);

  // Whether a list of sites has the label of an earlier action's numbers.
  [[nodiscard]] bool takes_labels() const;

  // These add to the graph. The label must be of one of `actions`, or without any, of an action
  // that has a number for each site.
  SiteInput labelled(const std::string &key, const Words &actions = {});
  SiteInput atoms_or_labelled(const std::string &key);
  Species species();
  // Only the sites, of a list or of a label.
  int bare_sites(const std::string &key);
  // A label's sites, in the images in which its action has met them.
  [[nodiscard]] SiteList sites_as_written(const SiteValues &values) const;
  // Gives the sites the frame's axes, if that is turned.
  int in_frame(int node);
  [[nodiscard]] bool is_turned() const { return sites.frames().is_turned(); }

  // For PLUMED 2.10's arguments. The first throws unless we have the label's numbers.
  const SiteValues &argument(const std::string &label);
  int vector_argument(const std::string &label);
  // The vector under MASK, which leaves zeros where it is zero itself.
  std::optional<Graph> mask();
  int masked(int node, const std::optional<Graph> &mask);
  TranslatedAction as_vector(int node);

  // For when only the places and weights of an input matter.
  [[nodiscard]] int without_values(const SiteInput &input) const;

  void leave_to_2_10(const std::string &difference) const;

  // The keywords for reductions, in the order in which this PLUMED lists their components.
  [[nodiscard]] Words reduction_keywords(Words order_in_2_9) const;

  // Of a node, which has its weights and signs from `centres` until the caller says otherwise.
  [[nodiscard]] SiteValues values_of(int node, const SiteInput &centres) const;

  // Reads these reductions of the values.
  TranslatedAction reduce(SiteValues values, const Words &order_in_2_9);
  // Adds what is the same for all kinds of action, after its translator.
  void complete(SiteValues &values) const;

  const PlumedAction &action;
  PlumedKeywords in;
  PlumedSites &sites;
  PlumedOracle &oracle;
  Graph graph;
  SiteLists lists;
  Words inputs;
  std::map<std::string, ListName> ones;

private:
  SiteInput add_label(const std::string &label, const Words &actions);

  const SiteValuesByLabel &earlier_;
};

// Ends a sum over bonds as PLUMED does, and reads the reductions that COORDINATIONNUMBER has, or
// the given ones. The weight of a centre `scales` its value, unless that is a mean over its bonds.
struct BondSumEnding {
  bool scales;
  bool may_be_negative = false;
  Words reductions = {"MEAN",      "MORE_THAN", "LESS_THAN", "MAX",    "MIN",    "BETWEEN",
                      "HISTOGRAM", "MOMENTS",   "ALT_MIN",   "LOWEST", "HIGHEST"};
  std::optional<int> vector_in_2_10{}; // If the label stands for another node there.

  TranslatedAction operator()(PlumedSource &source, int node, const SiteInput &centres) const;
};

// Each file actions/NAME.cpp ends in `actions::NAME()`, which returns its own. The build finds it
// there.
struct Translator {
  Words actions;
  TranslatedAction (*translate)(PlumedSource &);
  bool visits_pairs = true;
  // Without a keyword that starts so, the action is no sum of ours.
  const char *only_with = nullptr;
  // If this is set, it alone decides.
  bool (*only_if)(const PlumedAction &, const PlumedContext &) = nullptr;
};

using Translators = std::vector<Translator>;

// PLUMED's actions on sites skip a neighbour at no distance, so sites that always coincide must be
// one site.
void merge_coinciding(SiteList &sites);
void require_distinct(const SiteList &sites);
inline bool have_same_sites(const SiteList &a, const SiteList &b) { return !(a < b) && !(b < a); }
int read_cluster_rank(PlumedSource &source, const SiteInput &nodes);
// The product of two nodes' values, with the first one's weights.
int add_product(Graph &graph, int first, int second);
TranslatedAction without_reductions(SiteValues values);
TranslatedAction with_only_value(Colvar colvar, double factor = 1);
// Whether one of these keywords names an action whose numbers we have.
bool reads_our_numbers(const PlumedAction &action, const Words &keys, const PlumedContext &context);

} // namespace gpucoord
