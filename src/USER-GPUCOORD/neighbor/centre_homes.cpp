#include "neighbor/centre_homes.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>

namespace gpucoord {
namespace {

// Molecules with near IDs often lie together, so a rank asks few others about them.
constexpr std::int64_t centres_in_block = 256;

bool precedes(const CentreMember &a, const CentreMember &b)
{
  return std::tie(a.part, a.molecule, a.order) < std::tie(b.part, b.molecule, b.order);
}

using Homes = std::map<std::pair<double, double>, int>; // By part and molecule.

// Each rank names its first member of each centre to the rank that keeps that centre's entry, and
// hears whose is the first of all.
Homes ask_for_homes(const std::vector<CentreMember> &firsts, Communicator &ranks)
{
  const auto asked = ranks.parcels_of(firsts, [&](const CentreMember &member) {
    return static_cast<std::int64_t>(member.part + member.molecule) / centres_in_block %
           ranks.size();
  });
  const auto questions = ranks.route(asked);
  std::map<std::pair<double, double>, std::pair<double, int>> earliest; // An order, and its rank.
  auto question = questions.items.begin();
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (const auto end = question + questions.counts[rank]; question != end; ++question) {
      const std::pair offer(question->order, rank);
      auto &best = earliest.try_emplace({question->part, question->molecule}, offer).first->second;
      best = std::min(best, offer);
    }
  }
  std::vector<double> answers;
  answers.reserve(questions.items.size());
  for (const CentreMember &member : questions.items)
    answers.push_back(earliest.at({member.part, member.molecule}).second);
  std::vector<double> heard(asked.items.size());
  ranks.exchange({answers.data(), &questions.counts, heard.data(), &asked.counts, 1});
  Homes homes;
  for (std::size_t k = 0; k < heard.size(); ++k)
    if (heard[k] != ranks.rank())
      homes[{asked.items[k].part, asked.items[k].molecule}] = static_cast<int>(heard[k]);
  return homes;
}

} // namespace

CentreHomes::CentreHomes(std::vector<CentreMember> own, Communicator &ranks,
                         const std::function<bool(int, std::size_t)> &is_whole)
{
  std::sort(own.begin(), own.end(), precedes);
  if (ranks.size() == 1) {
    at_home = std::move(own);
    return;
  }
  std::vector<CentreMember> firsts;
  for (auto first = own.begin(), end = first; first != own.end(); first = end) {
    end = std::find_if(first, own.end(), [&](const CentreMember &m) { return !m.is_with(*first); });
    if (!is_whole(static_cast<int>(first->part), end - first)) firsts.push_back(*first);
  }
  const Homes elsewhere = ask_for_homes(firsts, ranks);
  std::vector<CentreMember> leaving;
  for (const CentreMember &member : own)
    (elsewhere.count({member.part, member.molecule}) != 0 ? leaving : at_home).push_back(member);
  sent = ranks.parcels_of(leaving, [&](const CentreMember &member) {
    return elsewhere.at({member.part, member.molecule});
  });
  auto received = ranks.route(sent);
  received_counts = std::move(received.counts);
  double atom = 0;
  for (CentreMember &member : received.items) member.atom = --atom;
  at_home.insert(at_home.end(), received.items.begin(), received.items.end());
  std::sort(at_home.begin(), at_home.end(), precedes);
}

} // namespace gpucoord
