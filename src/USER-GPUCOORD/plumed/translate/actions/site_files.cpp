// DUMPMULTICOLVAR and OUTPUT_CLUSTER of PLUMED 2.9, which has no way to take our numbers for them.
#include "gpucoord_translators.h"
#include "ops/cluster.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace gpucoord {
namespace {

using Weights = SiteValues::Weights;

SiteFile read_file_keywords(PlumedSource &source, double unit_in_md)
{
  if (source.sites.frames().is_fitted())
    throw Failure("it writes positions in the frame of " + source.sites.reframed_by());
  SiteFile file;
  file.name = source.in.required_text("FILE");
  if (std::filesystem::path(file.name).extension() == ".gz")
    throw Failure("we write no compressed file");
  const double stride = source.in.number("STRIDE").value_or(1);
  if (stride < 1 || stride > 1e18 || stride != std::floor(stride))
    throw Failure("its STRIDE is no positive whole number");
  file.stride = std::llround(stride);
  file.length_factor = 1 / unit_in_md;
  return file;
}

ExportedArray positions_of(const SiteList &sites)
{
  Graph graph;
  graph.add_sites(sites);
  return ExportedArray::of(std::move(graph), {true});
}

// In the MD program's unit.
double unit_named(const std::string &name, PlumedSource &source)
{
  static const std::map<std::string, double> in_nm = {
      {"nm", 1}, {"A", 0.1}, {"um", 1000}, {"Bohr", 0.052917721067}};
  if (name == "PLUMED") return source.oracle.length_unit();
  return (in_nm.count(name) != 0 ? in_nm.at(name) : source.in.to_number(name)) /
         source.oracle.physical_units()[1];
}

TranslatedAction dump(PlumedSource &source)
{
  SiteFile file =
      read_file_keywords(source, unit_named(source.in.text("UNITS").value_or("PLUMED"), source));
  if (std::filesystem::path(file.name).extension() != ".xyz")
    throw Failure("its FILE must end in .xyz");
  const SiteValues &data = *source.labelled("DATA").label;
  if (data.action == "DENSITY") throw Failure("a DENSITY has no values");
  if (const auto digits = source.in.number("PRECISION"))
    file.precision = static_cast<int>(std::clamp(*digits, 0.0, 100.0));
  file.has_weights = data.weights != Weights::none;
  file.skips_absent = data.action == "CLUSTER_PROPERTIES";
  file.has_unit_vectors = !data.is_averaged;

  const bool has_origin = source.action.has({"ORIGIN="});
  file.arrays = {ExportedArray::of(data.graph, {false, data.graph.traits().vector_width > 0}),
                 positions_of(has_origin ? data.sites() : source.sites_as_written(data))};
  if (has_origin) file.arrays.push_back(positions_of(source.list("ORIGIN", true)));
  if (has_origin && file.arrays.back().size != 1) throw Failure("ORIGIN must be one atom");
  TranslatedAction translation;
  translation.file = std::move(file);
  return translation;
}

TranslatedAction cluster_output(PlumedSource &source)
{
  constexpr double margin_of_links = 0.3; // PLUMED's, in its own unit.
  const double unit = source.oracle.length_unit();
  SiteFile file = read_file_keywords(source, unit);
  const SiteInput nodes = source.labelled("CLUSTERS", {"DFSCLUSTERING"});
  const SiteValues &clusters = *nodes.label;
  file.rank = read_cluster_rank(source, nodes);
  const int members = source.graph.add(Cluster{clusters.link_cutoff, file.rank, true, true},
                                       {source.without_values(nodes)});
  file.arrays = {ExportedArray::of(source.graph.up_to(members))};

  // These limit a search that we take to its end.
  source.in.number("MAXDEPTH");
  source.in.number("MAXGOES");
  if (file.name.substr(std::min(file.name.find('.'), file.name.size())) == ".xyz") {
    file.format = SiteFile::Format::cluster_positions;
    file.arrays.push_back(positions_of(source.sites_as_written(clusters)));
    if (source.in.flag("MAKE_WHOLE")) file.link_cutoff = clusters.link_cutoff;
    file.near_enough = clusters.link_cutoff + margin_of_links * unit;
  } else {
    file.format = SiteFile::Format::cluster_indices;
    for (const SitePart &site : single_sites(clusters.sites())) {
      if (site.kind != SitePart::Kind::atoms)
        throw Failure("we number only real atoms as PLUMED does");
      file.ids.push_back(site.ids[0].first);
    }
  }
  TranslatedAction translation;
  translation.file = std::move(file);
  return translation;
}

bool writes_ours(const PlumedAction &action, const PlumedContext &context)
{
  return !context.oracle.is_2_10_or_later() &&
         reads_our_numbers(action, {"DATA", "CLUSTERS"}, context);
}

} // namespace

Translators actions::site_files()
{
  return {{{"DUMPMULTICOLVAR"}, dump, false, nullptr, writes_ours},
          {{"OUTPUT_CLUSTER"}, cluster_output, false, nullptr, writes_ours}};
}

} // namespace gpucoord
