#include "plumed/translate/reductions.h"

#include "core/failure.h"
#include "graph/reductions.h"
#include "input/function_keywords.h"
#include "plumed/translate/switch.h"

#include <algorithm>
#include <cctype>

namespace gpucoord {
namespace {

constexpr int max_bins = 1000;

std::string component_of(const std::string &keyword)
{
  std::string name;
  for (const char letter : keyword)
    if (letter != '_') name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

Reduction our_reduction(Words words)
{
  Arguments in(std::move(words));
  return parse_reduction(in);
}

class ReductionReader {
public:
  ReductionReader(PlumedKeywords &in, double unit, PlumedOracle &oracle)
      : in_(in), unit_(unit), oracle_(oracle)
  {
  }

  void read(const std::string &keyword)
  {
    const std::string name = component_of(keyword);
    if (keyword == "MEAN" || keyword == "SUM" || keyword == "LOWEST" || keyword == "HIGHEST") {
      if (in_.flag(keyword)) found.push_back({name, our_reduction({name})});
    } else if (keyword == "VMEAN" || keyword == "VSUM") {
      if (in_.flag(keyword)) found.push_back({name, our_reduction({name.substr(1)}), true});
    } else if (keyword == "MOMENTS") {
      for (const std::string &entry : in_.list(keyword).value_or(Words{})) add_moments(entry);
    } else if (keyword == "HISTOGRAM") {
      if (const auto definition = in_.text(keyword)) add_histogram(*definition);
    } else if (const auto definition = in_.text(keyword)) {
      add(keyword, name, *definition);
    } else {
      for (int k = 1; const auto numbered = in_.text(keyword + std::to_string(k)); ++k)
        add(keyword, name + "-" + std::to_string(k), *numbered);
    }
  }

  std::vector<NamedReduction> found;

private:
  void add(const std::string &keyword, std::string component, const std::string &definition)
  {
    Words words;
    std::string unlabelled;
    for (const std::string &word : split_words(definition)) {
      if (key_of(word) == "LABEL") {
        component = value_of(word);
        continue;
      }
      unlabelled += (words.empty() ? "" : " ") + quoted_word(word);
      words.push_back(word);
    }
    Reduction reduction;
    PlumedKeywords in(words, oracle_);
    if (keyword == "LESS_THAN" || keyword == "MORE_THAN") {
      reduction = reduction_named(component_of(keyword));
      reduction.threshold = translate_threshold(unlabelled, unit_, oracle_);
    } else if (keyword == "BETWEEN") {
      const Bins bins = read_bins(in, words);
      reduction = window(bins, bins.lower, bins.upper);
    } else {
      const double beta = in.required_number("BETA");
      in.finish();
      reduction =
          keyword == "ALT_MIN"
              ? our_reduction({"softmin", exact_text(unit_ / beta)})
              : our_reduction({keyword == "MIN" ? "min" : "softmax", exact_text(unit_ * beta)});
    }
    found.push_back({component, reduction});
  }

  struct Bins {
    std::string kernel;
    double lower, upper, smear;
  };

  static Bins read_bins(PlumedKeywords &in, const Words &words)
  {
    if (words.empty() || (words[0] != "GAUSSIAN" && words[0] != "TRIANGULAR"))
      throw Failure("a bin's kernel must be GAUSSIAN or TRIANGULAR");
    in.flag(words[0]);
    Bins bins{component_of(words[0]), in.required_number("LOWER"), in.required_number("UPPER"),
              in.number("SMEAR").value_or(0.5)};
    in.finish();
    return bins;
  }

  [[nodiscard]] Reduction window(const Bins &bins, double lower, double upper) const
  {
    return our_reduction({"between", exact_text(lower * unit_), exact_text(upper * unit_),
                          exact_text(bins.smear * (upper - lower) * unit_), bins.kernel});
  }

  void add_histogram(const std::string &definition)
  {
    const Words words = split_words(definition);
    PlumedKeywords in(words, oracle_);
    const double count = in.required_number("NBINS");
    if (count < 1 || count > max_bins || count != std::floor(count))
      throw Failure("we take 1 to " + std::to_string(max_bins) + " bins");
    if (std::any_of(found.begin(), found.end(),
                    [](const NamedReduction &other) { return other.reduction.is("between"); }))
      throw Failure("PLUMED's versions name HISTOGRAM's bins differently beside BETWEEN");
    Bins bins = read_bins(in, words);
    if (oracle_.is_2_10_or_later()) bins.smear = with_six_digits(bins.smear);
    const auto bound = [&](int k) {
      return with_six_digits(bins.lower + k * ((bins.upper - bins.lower) / count));
    };
    for (int k = 0; k < static_cast<int>(count); ++k)
      found.push_back({"between-" + std::to_string(k + 1), window(bins, bound(k), bound(k + 1))});
  }

  // 2, or 2-4.
  void add_moments(const std::string &entry)
  {
    const std::size_t dash = entry.find('-');
    const int first = our_reduction({"moment", entry.substr(0, dash)}).order;
    const int last =
        our_reduction({"moment", dash == entry.npos ? entry : entry.substr(dash + 1)}).order;
    if (last < first) throw Failure("the range of MOMENTS runs backwards");
    for (int order = first; order <= last; ++order)
      found.push_back(
          {"moment-" + std::to_string(order), our_reduction({"moment", std::to_string(order)})});
  }

  PlumedKeywords &in_;
  double unit_;
  PlumedOracle &oracle_;
};

} // namespace

std::vector<NamedReduction> translate_reductions(PlumedKeywords &in, const Words &keywords,
                                                 double unit, PlumedOracle &oracle)
{
  ReductionReader reader(in, unit, oracle);
  for (const std::string &keyword : keywords) reader.read(keyword);
  return std::move(reader.found);
}

Reduction translate_window(const std::string &definition, PlumedOracle &oracle)
{
  PlumedKeywords in({"BETWEEN=" + definition}, oracle);
  return translate_reductions(in, {"BETWEEN"}, 1, oracle).front().reduction;
}

void require_same_below_zero(const Reduction &reduction)
{
  if (reduction.threshold.shape.kind == SwitchKind::custom)
    throw Failure("the values can be negative, where a CUSTOM threshold may differ from ours");
}

} // namespace gpucoord
