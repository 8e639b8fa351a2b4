// PAIRENTROPY, as PLUMED 2.10 has it and as studies LOAD it, and the LOADed PAIRENTROPIES and
// DEBYE_STRUCTURE_FACTOR.
#include "input/structure.h"
#include "gpucoord_translators.h"
#include "graph/reductions.h"
#include "plumed/read/limits.h"
#include "plumed/translate/published.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace gpucoord {
namespace {

// The column "gofr" of a file with PLUMED's header.
std::vector<double> read_reference(const std::string &file, int points, PlumedKeywords &in)
{
  std::ifstream rows(file);
  std::vector<double> g;
  std::size_t column = 0;
  for (std::string row; count_of(g) < points && std::getline(rows, row);) {
    int depth = 0;
    const Words words = split_words(row, " \t\r", depth);
    if (starts_with(row, "#! FIELDS"))
      column = std::find(words.begin(), words.end(), "gofr") - words.begin();
    if (words.empty() || words[0][0] == '#') continue;
    if (column < 2 || column - 2 >= words.size()) break;
    g.push_back(in.to_number(words[column - 2]));
  }
  if (count_of(g) < points)
    throw Failure("we find no " + std::to_string(points) + " values of gofr in " + file);
  return g;
}

// Its Gaussians reach further, and it passes two numbers through text.
PairEntropy entropy_of_2_10(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  constexpr double usual_cutoff = 6.25; // Half the square of the sigmas at which a Gaussian ends.
  const Words entries = PlumedKeywords(in).list("GROUP").value_or(Words{});
  if (!std::all_of(entries.begin(), entries.end(),
                   [](const std::string &entry) { return read_range(entry).has_value(); }))
    throw Failure("PLUMED counts a label in its GROUP as one atom");
  const double sigmas = std::sqrt(2 * in.number("CUTOFF").value_or(usual_cutoff));
  const double sigma = in.required_number("BANDWIDTH");
  PairEntropy entropy{radial_histogram(in.required_number("MAXR"), sigma,
                                       in.required_number("GRID_BIN") + 1, sigmas)};
  PairHistogram &histogram = entropy.histogram;
  histogram.distance.reach =
      static_cast<int>(std::ceil(std::sqrt(2 * usual_cutoff) * sigma / histogram.distance.spacing));
  histogram.cutoff = with_six_digits(histogram.cutoff);
  histogram.keeps_last_point = false;
  entropy.gaussian_area = with_six_digits(root_of_two_pi);
  return entropy;
}

PairEntropy published_entropy(PlumedKeywords &in)
{
  skip_neighbor_list(in);
  const double radius = in.required_number("MAXR");
  const double sigma = in.required_number("SIGMA");
  PairEntropy entropy{radial_histogram(radius, sigma, in.number("NHIST"), sigmas_of_entropy)};
  if (const auto file = in.text("REFERENCE_GOFR_FNAME"))
    entropy.reference = read_reference(*file, entropy.histogram.bins(), in);
  return entropy;
}

TranslatedAction pair_entropy(PlumedSource &source)
{
  const bool is_built_in = source.action.has({"GRID_BIN="});
  PairEntropy entropy = is_built_in ? entropy_of_2_10(source) : published_entropy(source.in);
  entropy.density = std::max(source.in.number("DENSITY").value_or(0), 0.0);
  to_md_lengths(entropy, source.oracle.length_unit());
  const int sites = source.bare_sites(is_built_in ? "GROUP" : "ATOMS");
  TranslatedAction translation = with_only_value(
      {source.graph.up_to(source.graph.add(entropy, {sites})), reduction_named("mean")});
  translation.is_shortcut = is_built_in;
  translation.is_from_plugin = !is_built_in;
  return translation;
}

// The form for each atom, as studies LOAD it into PLUMED 2.9.
TranslatedAction local_entropies(PlumedSource &source)
{
  PairEntropy entropy = published_entropy(source.in);
  entropy.is_local = true;
  // Its Gaussians reach one sigma further than its pairs do.
  HistogramAxis &axis = entropy.histogram.distance;
  axis.reach = static_cast<int>(std::floor((sigmas_of_entropy + 1) * axis.sigma / axis.spacing));
  entropy.density = std::max(source.in.number("DENSITY").value_or(0), 0.0);
  to_md_lengths(entropy, source.oracle.length_unit());
  const SiteInput atoms{source.bare_sites("SPECIES")};
  TranslatedAction translation =
      BondSumEnding{false, true}(source, source.graph.add(entropy, {atoms.node}), atoms);
  translation.is_from_plugin = true;
  return translation;
}

TranslatedAction debye(PlumedSource &source)
{
  PlumedKeywords &in = source.in;
  in.flag("NO_DERIV");
  const double unit = source.oracle.length_unit();
  const double cutoff = in.required_number("CUTOFF") * unit;
  const std::optional<double> wavelength = in.number("LAMBDA");
  const std::vector<double> peaks = in.numbers(wavelength ? "ACTIVE_2THETA" : "ACTIVE_Q");
  if (peaks.empty() || !(cutoff > 0))
    throw Failure("we take it only with a CUTOFF, and ACTIVE_Q or ACTIVE_2THETA");
  const auto digits =
      static_cast<int>(std::clamp(in.number("NAME_PRECISION").value_or(7), 0.0, 17.0));
  Sides sides;
  sides.side[0] = source.action.has({"ATOMS1="})
                      ? source.list("ATOMS1", true)
                      : source.lists["ATOMS1"] = source.sites.resolve({"@mdatoms"});
  const auto count = static_cast<double>(site_count(sides.side[0]));

  TranslatedAction translation;
  translation.is_from_plugin = true;
  for (const double peak : peaks) {
    const double q = wavelength ? 4 * M_PI / *wavelength * std::sin(peak * M_PI / 360) : peak;
    std::ostringstream name;
    name.precision(digits);
    name << "ds-" << peak;
    translation.values.push_back(
        {name.str(), {coordination_of(sides, debye_function(q / unit, cutoff))}, 2 / count, 1});
  }
  return translation;
}

} // namespace

Translators actions::structure()
{
  return {{{"PAIRENTROPY"}, pair_entropy},
          {{"PAIRENTROPIES"}, local_entropies, true, "SPECIES"},
          {{"DEBYE_STRUCTURE_FACTOR"}, debye}};
}

} // namespace gpucoord
