#include "plumed/translate/translators.h"

#include "gpucoord_translators.h"

namespace gpucoord {
namespace {

// Null if there is none.
const Translator *translator_of(const PlumedAction &action)
{
  static const auto by_name = [] {
    std::map<std::string, Translator> all;
    for (const auto of_file : actions::translators)
      for (const Translator &translator : of_file())
        for (const std::string &name : translator.actions) all.emplace(name, translator);
    return all;
  }();
  const auto found = by_name.find(action.name);
  return found != by_name.end() ? &found->second : nullptr;
}

} // namespace

bool is_candidate(const PlumedAction &action)
{
  const Translator *translator = translator_of(action);
  return translator != nullptr && translator->only_if == nullptr &&
         (translator->only_with == nullptr || action.has({translator->only_with}));
}

bool has_translator(const PlumedAction &action)
{
  const Translator *translator = translator_of(action);
  return is_candidate(action) || (translator != nullptr && translator->only_if != nullptr);
}

bool is_candidate_in(const PlumedContext &context, const PlumedAction &action)
{
  return is_candidate(action) ||
         (has_translator(action) && translator_of(action)->only_if(action, context));
}

bool is_neighbor_sum(const PlumedAction &action)
{
  return is_candidate(action) && translator_of(action)->visits_pairs;
}

TranslatedAction translate(const PlumedAction &action, const PlumedContext &context)
{
  PlumedSource source(action, context);
  // These say only how PLUMED is to spend its processors and memory.
  source.in.flag("SERIAL");
  if (action.name != "COORDINATION" && action.name != "CUDACOORDINATION") {
    source.in.flag("LOWMEM");
    source.in.number("MAXDERIVATIVES");
  }
  TranslatedAction translation = translator_of(action)->translate(source);
  source.in.finish();
  if (translation.site_values) source.complete(*translation.site_values);
  translation.lists = std::move(source.lists);
  translation.inputs = std::move(source.inputs);
  translation.ones = std::move(source.ones);
  for (TranslatedValue &value : translation.values)
    for (Colvar &term : value.terms)
      if (term.images == Images::as_in_box) term.images = Images::all;
  return translation;
}

} // namespace gpucoord
