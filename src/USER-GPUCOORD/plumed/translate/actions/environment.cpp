// ENVIRONMENTSIMILARITY, and its forerunner REFCV.
#include "core/failure.h"
#include "gpucoord_translators.h"
#include "input/reference_environments.h"
#include "ops/presence.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>

namespace gpucoord {
namespace {

struct References {
  std::vector<Reference> all;
  std::vector<Words> names; // Of their points, if they come from files.
  double radius = 0;        // The cutoff is some sigmas beyond it.
};

// PLUMED looks a name up by the atom's serial number, so the last atom with a number names all.
Words names_of(const std::vector<PdbPoint> &points)
{
  std::unordered_map<std::string, std::string> by_serial;
  for (const PdbPoint &point : points) by_serial[point.serial] = point.name;
  Words names;
  for (const PdbPoint &point : points) names.push_back(by_serial[point.serial]);
  return names;
}

References read_reference_files(PlumedSource &source)
{
  Words files;
  if (const auto only = source.in.text("REFERENCE"))
    files.push_back(*only);
  else
    while (const auto next = source.in.text("REFERENCE_" + std::to_string(files.size() + 1)))
      files.push_back(*next);
  if (files.empty()) throw Failure("we take CUSTOM only with REFERENCE or REFERENCE_1");
  source.in.text("LATTICE_CONSTANTS"); // It has no effect here.
  References references;
  for (const std::string &file : files) {
    const std::vector<PdbPoint> points = read_pdb_points(file, LaterModels::ignore);
    Reference &reference = references.all.emplace_back();
    for (const PdbPoint &point : points)
      reference.push_back({point.position * source.oracle.pdb_length_unit()});
    references.names.push_back(names_of(points));
  }
  references.radius = furthest_point(references.all);
  return references;
}

// VECTOR1, VECTOR2 and so on, or for several references VECTOR1_1 and so on.
References read_vectors(PlumedSource &source)
{
  const auto read_one = [&](const std::string &stem) {
    Reference reference;
    for (std::string key;
         !source.action.value(key = stem + std::to_string(reference.size() + 1)).empty();)
      reference.push_back({source.in.required_vector(key) * source.oracle.length_unit()});
    return reference;
  };
  References references;
  source.in.text("LATTICE_CONSTANTS"); // It has no effect here.
  for (Reference next = read_one("VECTOR"); !next.empty() || references.all.empty();) {
    if (!next.empty()) references.all.push_back(next);
    next = read_one("VECTOR" + std::to_string(references.all.size() + 1) + "_");
    if (next.empty() && references.all.empty())
      throw Failure("we take CUSTOM only with VECTOR1 or VECTOR1_1");
  }
  references.radius = furthest_point(references.all);
  return references;
}

References read_references(PlumedSource &source)
{
  std::string lattice = source.in.text("CRYSTAL_STRUCTURE").value_or("FCC");
  if (lattice == "CUSTOM")
    return source.action.name == "REFCV" ? read_vectors(source) : read_reference_files(source);
  for (char &letter : lattice)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::vector<double> constants = source.in.numbers("LATTICE_CONSTANTS");
  for (double &constant : constants) constant *= source.oracle.length_unit();
  References references;
  references.all = lattice_environments(lattice, constants);
  // For hcp, PLUMED goes by a, even where the neighbours in the next layers are further away.
  references.radius = lattice == "hcp" ? constants[0] : furthest_point(references.all);
  return references;
}

// The file names the sites of SPECIES, or those of SPECIESA and then of SPECIESB. A site that is in
// both has its first name.
std::map<std::string, SiteList> neighbors_by_name(PlumedSource &source, const Species &species,
                                                  const std::string &file)
{
  if (species.centres.label != nullptr || species.neighbors.label != nullptr)
    throw Failure("we take ATOM_NAMES_FILE only with lists of atoms");
  const SiteList neighbors = single_sites(source.graph.sites_of(species.neighbors.node).list);
  SiteList named;
  if (source.action.has({"SPECIESA"}))
    named = single_sites(source.graph.sites_of(species.centres.node).list);
  named.insert(named.end(), neighbors.begin(), neighbors.end());
  const Words names = names_of(read_pdb_points(file, LaterModels::ignore));
  if (names.size() != named.size())
    throw Failure("PDB file " + file + " names " + std::to_string(names.size()) +
                  " atoms, but the action lists " + std::to_string(named.size()));
  std::map<SitePart, std::size_t> first_place;
  for (std::size_t k = 0; k < named.size(); ++k) first_place.emplace(named[k], k);
  std::map<std::string, SiteList> by_name;
  for (const SitePart &site : neighbors) {
    SiteList &list = by_name[names[first_place[site]]];
    const bool are_atoms = site.kind == SitePart::Kind::atoms && !list.empty() &&
                           list.back().kind == SitePart::Kind::atoms;
    if (are_atoms)
      add_id(list.back().ids, site.ids[0].first);
    else
      list.push_back(site);
  }
  return by_name;
}

// Adds the neighbours of each name that the references have, and gives the points their kinds.
std::vector<int> add_kinds(Graph &graph, const std::map<std::string, SiteList> &by_name,
                           References &references)
{
  std::vector<int> neighbors;
  std::map<std::string, int> kinds;
  for (std::size_t r = 0; r < references.all.size(); ++r) {
    for (std::size_t k = 0; k < references.all[r].size(); ++k) {
      const std::string &name = references.names[r][k];
      const auto [kind, is_new] = kinds.try_emplace(name, -1);
      if (is_new && by_name.count(name) != 0) {
        kind->second = static_cast<int>(neighbors.size());
        neighbors.push_back(graph.add_sites(by_name.at(name)));
      }
      references.all[r][k].kind = kind->second;
    }
  }
  return neighbors;
}

// PLUMED 2.10 writes these numbers into a formula.
void round_as_2_10(PlumedSource &source, References &references, double &sigma, double &cutoff)
{
  const double unit = source.oracle.length_unit();
  const auto rounded = [&](double length) { return with_six_digits(length / unit) * unit; };
  for (Reference &reference : references.all) {
    if (reference.size() != references.all[0].size())
      source.leave_to_2_10("every reference is divided by the size of the first");
    for (ReferencePoint &point : reference)
      point.position = {rounded(point.position.x), rounded(point.position.y),
                        rounded(point.position.z)};
  }
  sigma = std::sqrt(with_six_digits(sigma / unit * (sigma / unit))) * unit;
  cutoff = rounded(cutoff);
}

TranslatedAction environment_similarity(PlumedSource &source)
{
  const Species species = source.species();
  PlumedKeywords &in = source.in;
  References references = read_references(source);
  double sigma = in.number("SIGMA").value_or(0.1) * source.oracle.length_unit();
  const double sigmas = in.number("CUTOFF").value_or(3);
  if (sigmas < 0) throw Failure("we take no negative CUTOFF");
  double cutoff = references.radius + sigmas * sigma;
  if (source.oracle.is_2_10_or_later()) round_as_2_10(source, references, sigma, cutoff);

  const auto names_file = references.names.empty() ? std::nullopt : in.text("ATOM_NAMES_FILE");
  // With several references, PLUMED heeds only whether a site is present.
  const bool heeds_weights = references.all.size() == 1;
  std::vector<int> neighbors = {source.without_values(species.neighbors)};
  if (names_file) {
    source.leave_to_2_10("names are matched in another way");
    neighbors =
        add_kinds(source.graph, neighbors_by_name(source, species, *names_file), references);
  } else if (!heeds_weights && species.neighbors.weights() == SiteValues::Weights::smooth) {
    neighbors[0] = source.graph.add(Presence{false}, {neighbors[0]});
  }
  neighbors.insert(neighbors.begin(), source.without_values(species.centres));
  for (int &node : neighbors) node = source.in_frame(node);
  const int similarity =
      source.graph.add(EnvironmentSimilarity{Switch::step(cutoff), references.all, sigma,
                                             in.number("LAMBDA").value_or(100), source.is_turned()},
                       neighbors);
  TranslatedAction translation = BondSumEnding{heeds_weights}(source, similarity, species.centres);
  translation.is_from_plugin = source.action.name == "REFCV";
  return translation;
}

} // namespace

Translators actions::environment()
{
  return {{{"ENVIRONMENTSIMILARITY", "REFCV"}, environment_similarity}};
}

} // namespace gpucoord
