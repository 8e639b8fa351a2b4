#include "plumed/translate/report.h"

#include "core/failure.h"
#include "graph/definition.h"

#include <algorithm>

namespace gpucoord {

std::string some_of(const Words &labels)
{
  constexpr std::size_t most = 6;
  std::string text;
  for (std::size_t k = 0; k < std::min(labels.size(), most); ++k)
    text += (k == 0 ? "" : ", ") + labels[k];
  return labels.size() > most ? text + " and " + std::to_string(labels.size() - most) + " more"
                              : text;
}

std::string name_of(const PlumedAction &action)
{
  return action.label.empty() ? "line " + std::to_string(action.line) : action.label;
}

std::string tidy(std::string reason)
{
  const std::size_t start = reason.find("PLUMED says:");
  const std::size_t gist = reason.find("ERROR in input");
  if (start != reason.npos && gist != reason.npos && reason.find(" : ", gist) != reason.npos)
    reason = reason.substr(0, start) + "PLUMED says:" + reason.substr(reason.find(" : ", gist) + 2);
  std::replace(reason.begin(), reason.end(), '\n', ' ');
  return reason.erase(reason.find_last_not_of(' ') + 1);
}

std::string definition_of(const TranslatedValue &value)
{
  std::string text = value.offset != 0 ? format_number(value.offset) + " plus " : "";
  if (value.factor != 1) text += format_number(value.factor) + " times ";
  text += "the " + definition_of(value.terms[0]);
  if (value.terms.size() == 1) return text;
  return text + ", plus " + std::to_string(value.terms.size() - 1) + " more for its virtual atoms";
}

void Remarks::add(const PlumedAction &action, const std::string &remark)
{
  const auto [entry, is_new] = names_.try_emplace({action.name, remark});
  if (is_new) order_.push_back(entry->first);
  entry->second.push_back(name_of(action));
}

Words Remarks::lines() const
{
  Words lines;
  for (const Key &key : order_)
    lines.push_back(key.first + " (" + some_of(names_.at(key)) + ") " + key.second);
  return lines;
}

} // namespace gpucoord
