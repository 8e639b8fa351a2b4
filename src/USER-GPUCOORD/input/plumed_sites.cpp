#include "input/plumed_sites.h"

#include "core/failure.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace gpucoord {
namespace {

using Kind = SitePart::Kind;

bool is_one_of(const PlumedAction &action, const Words &names)
{
  return std::count(names.begin(), names.end(), action.name) != 0;
}

SiteList atoms_in(std::vector<IdRange> ranges)
{
  SitePart part;
  part.ids = std::move(ranges);
  return {part};
}

// 7, 1-10 or 1-10:3. PLUMED reads every other form for us.
std::optional<IdRange> plain_range(const std::string &entry)
{
  int number[3] = {0, 0, 1};
  const char *next = entry.data();
  const char *end = next + entry.size();
  for (int k = 0; k < 3; ++k) {
    const auto read = std::from_chars(next, end, number[k]);
    if (read.ec != std::errc() || number[k] < 1) return {};
    if (k == 0) number[1] = number[0];
    if (read.ptr == end) break;
    if (k == 2 || *read.ptr != "-:"[k]) return {};
    next = read.ptr + 1;
  }
  if (number[1] < number[0]) return {};
  return IdRange{number[0], number[2], (number[1] - number[0]) / number[2] + 1};
}

// A centre's atoms have equal weights, so an atom of weight n is listed n times.
std::vector<IdRange> repeated_by_weight(const std::vector<IdRange> &ids,
                                        const std::vector<double> &weights)
{
  constexpr double most_repeats = 100;
  if (static_cast<std::int64_t>(weights.size()) != id_count(ids))
    throw Failure("its WEIGHTS don't match its ATOMS");
  const double least = *std::min_element(weights.begin(), weights.end());
  std::vector<IdRange> repeated;
  auto weight = weights.begin();
  for_each_id(ids, [&](std::int64_t id) {
    const double times = *weight++ / least;
    if (!(least > 0) || times > most_repeats || std::abs(times - std::round(times)) > 1e-14 * times)
      throw Failure("its WEIGHTS aren't small multiples of the least of them");
    repeated.push_back({id, 0, std::llround(times)});
  });
  return repeated;
}

} // namespace

bool only_prepares_atoms(const PlumedAction &action)
{
  return is_one_of(action, {"MOLINFO", "GROUP", "COM", "CENTER", "FIXEDATOM", "GHOST",
                            "WHOLEMOLECULES", "WRAPAROUND"});
}

std::int64_t site_count(const SiteList &sites)
{
  std::int64_t count = 0;
  for (const SitePart &part : sites) count += part.kind == Kind::atoms ? id_count(part.ids) : 1;
  return count;
}

SiteList single_sites(const SiteList &sites)
{
  SiteList singles;
  for (const SitePart &part : sites) {
    if (part.kind != Kind::atoms)
      singles.push_back(part);
    else
      for_each_id(part.ids, [&](std::int64_t id) { singles.push_back(atoms_in({{id, 1, 1}})[0]); });
  }
  return singles;
}

PlumedSites::PlumedSites(PlumedOracle &oracle, std::int64_t atom_count, int replica)
    : oracle_(oracle), atom_count_(atom_count), replica_(replica)
{
}

std::string PlumedSites::line_for_replica(const PlumedAction &action) const
{
  std::string line;
  for (auto word = action.words.begin() + 1; word != action.words.end(); ++word) {
    const std::string key = key_of(*word);
    if (key == "LABEL") continue;
    std::string own = *word;
    if (word->find("@replicas:") != word->npos && !key.empty()) {
      own = key + "=";
      for (const std::string &entry :
           PlumedKeywords(Words{*word}, oracle_, replica_).list(key).value_or(Words{}))
        own += (own.back() == '=' ? "" : ",") + quoted_word(entry);
    }
    line += " " + quoted_word(own);
  }
  return line;
}

void PlumedSites::pass(const PlumedAction &action)
{
  if (is_one_of(action, {"WHOLEMOLECULES", "WRAPAROUND"})) shifted_by_ = action.name;
  if (is_one_of(action, {"FIT_TO_TEMPLATE", "RESET_CELL"})) {
    shifted_by_ = reframed_by_ = action.name;
    first_in_frame_ = static_cast<int>(virtual_atoms_.size());
  }
  if (!only_prepares_atoms(action) &&
      !is_one_of(action, {"UNITS", "RESTART", "INCLUDE", "COORDINATION", "DISTANCE"}))
    knows_all_atoms_ = false;

  Definition definition;
  definition.is_virtual = is_one_of(action, {"COM", "CENTER", "FIXEDATOM", "GHOST"});
  const std::string label = quoted_word("LABEL=" + action.label);
  try {
    if (action.name == "MOLINFO") {
      answers_.clear();
      unsent_.push_back("MOLINFO" + line_for_replica(action));
    } else if (definition.is_virtual) {
      // The oracle needs only its place in the order.
      unsent_.push_back("FIXEDATOM AT=0,0,0 " + (action.label.empty() ? "" : label));
      virtual_atoms_.push_back(action.label);
      definition.sites = {read_virtual_atom(action)};
    } else if (action.name == "GROUP") {
      definition.sites = read_group(action);
      unsent_.push_back("GROUP " + label + line_for_replica(action));
    }
  } catch (const Failure &failure) {
    definition.problem = action.title() + ": " + failure.what();
  }
  if (definition.is_virtual || action.name == "GROUP")
    definitions_.emplace(action.label, std::move(definition));
  else
    other_labels_.insert(action.label);
}

SiteList PlumedSites::read_group(const PlumedAction &action)
{
  if (action.words.size() != (action.has({"LABEL="}) ? 3 : 2) || !action.has({"ATOMS="}))
    return ask(line_for_replica(action));
  return gather(PlumedKeywords(action, oracle_, replica_).list("ATOMS").value_or(Words{}));
}

SitePart PlumedSites::read_virtual_atom(const PlumedAction &action)
{
  if (action.name == "GHOST") throw Failure("we have no such site");
  PlumedKeywords in(action, oracle_, replica_);
  const auto numbers = [&](const Words &words) {
    std::vector<double> values;
    for (const std::string &word : words) values.push_back(in.to_number(word));
    return values;
  };
  SitePart part;
  part.instance = static_cast<int>(virtual_atoms_.size()) - 1;
  in.number("SET_CHARGE");
  if (in.number("SET_MASS")) with_set_mass_.insert(part.instance);
  if (action.name == "FIXEDATOM") {
    const std::vector<double> at = numbers(in.list("AT").value_or(Words{}));
    if (at.size() != 3) throw Failure("AT needs three numbers");
    part.kind = Kind::point;
    part.point = Vec3d{at[0], at[1], at[2]} * oracle_.length_unit();
    in.finish();
    return part;
  }
  const SiteList atoms = gather(in.list("ATOMS").value_or(Words{}));
  if (atoms.empty()) throw Failure("it has no ATOMS");
  part.kind = Kind::centre;
  part.equal_weights = !in.flag("MASS") && action.name != "COM";
  if (atoms.size() != 1 || atoms[0].kind != Kind::atoms) {
    in.finish();
    nest(part, atoms);
    return part;
  }
  part.ids = atoms[0].ids;
  if (const auto weights = part.equal_weights ? in.list("WEIGHTS") : std::nullopt) {
    if (*weights == Words{"@Masses"} && oracle_.is_2_10_or_later())
      part.equal_weights = false;
    else
      part.ids = repeated_by_weight(part.ids, numbers(*weights));
  }
  part.whole = in.flag("NOPBC") ? Whole::as_stored : Whole::by_chain;
  if (part.whole == Whole::as_stored && !shifted_by_.empty())
    throw Failure("with NOPBC, it depends on where " + shifted_by_ + " has put the atoms");
  in.finish();
  return part;
}

void PlumedSites::nest(SitePart &centre, const SiteList &members) const
{
  centre.whole = Whole::by_chain;
  for (const SitePart &member : single_sites(members)) {
    const bool is_atom = member.kind == Kind::atoms;
    if (!is_atom && (member.whole != Whole::by_chain || !member.inner.empty() ||
                     member.instance < first_in_frame_))
      throw Failure("we take a centre only of atoms, and of plain centres of atoms");
    if (!is_atom && !centre.equal_weights &&
        (member.equal_weights || with_set_mass_.count(member.instance) != 0))
      throw Failure("we weigh centres by mass only if they are centres of mass themselves");
    centre.ids.insert(centre.ids.end(), member.ids.begin(), member.ids.end());
    centre.inner.emplace_back(id_count(member.ids), member.equal_weights);
  }
}

void PlumedSites::append(SiteList &sites, const SiteList &more, std::int64_t &count) const
{
  // Groups that list each other twice would grow without bound.
  count += site_count(more);
  if (count > 10 * atom_count_ + 1000000) throw Failure("a list repeats its atoms too often");
  for (const SitePart &part : more) {
    if (part.kind != Kind::atoms || sites.empty() || sites.back().kind != Kind::atoms) {
      sites.push_back(part);
      continue;
    }
    std::vector<IdRange> &ids = sites.back().ids;
    for (const IdRange &range : part.ids) {
      if (range.count == 1)
        add_id(ids, range.first);
      else
        ids.push_back(range);
    }
  }
}

const SiteList &PlumedSites::sites_of(const std::string &label) const
{
  const Definition &definition = definitions_.at(label);
  if (!definition.problem.empty()) throw Failure(definition.problem);
  return definition.sites;
}

SiteList PlumedSites::ask(const std::string &keywords)
{
  const bool may_change = keywords.find("@allatoms") != keywords.npos;
  if (may_change && !knows_all_atoms_)
    throw Failure("@allatoms may hold virtual atoms that we don't know: use @mdatoms");
  const auto known = answers_.find(keywords);
  if (known != answers_.end() && !may_change) return known->second;
  SiteList sites;
  std::int64_t count = 0;
  for (const double serial : oracle_.group(std::exchange(unsent_, {}), keywords)) {
    const std::int64_t id = std::llround(serial);
    if (id < 1 || id > atom_count_ + static_cast<std::int64_t>(virtual_atoms_.size()))
      throw Failure("there is no atom " + std::to_string(id));
    if (id > atom_count_)
      append(sites, sites_of(virtual_atoms_[id - atom_count_ - 1]), count);
    else if (!sites.empty() && sites.back().kind == Kind::atoms)
      add_id(sites.back().ids, id);
    else
      append(sites, atoms_in({{id, 1, 1}}), count);
  }
  return answers_[keywords] = sites;
}

SiteList PlumedSites::gather(const Words &entries)
{
  SiteList sites;
  std::int64_t count = 0;
  for (const std::string &entry : entries) {
    if (const std::optional<IdRange> range = plain_range(entry)) {
      const std::int64_t last = range->first + (range->count - 1) * range->stride;
      if (last > atom_count_) throw Failure("there is no atom " + std::to_string(last));
      append(sites, atoms_in({*range}), count);
    } else if (definitions_.count(entry) != 0) {
      append(sites, sites_of(entry), count);
    } else if (other_labels_.count(entry) != 0) {
      throw Failure("'" + entry + "' is neither a GROUP, a COM, a CENTER nor a FIXEDATOM");
    } else {
      append(sites, ask(" " + quoted_word("ATOMS=" + quoted_word(entry))), count);
    }
  }
  return sites;
}

SiteList PlumedSites::resolve(const Words &entries, bool periodic)
{
  if (!periodic && !shifted_by_.empty())
    throw Failure("with NOPBC, it depends on where " + shifted_by_ + " has put the atoms");
  SiteList sites = gather(entries);
  if (sites.empty()) throw Failure("a list of atoms is missing or empty");
  for (const SitePart &part : sites) {
    const bool is_tied =
        part.kind == Kind::point || (part.kind == Kind::centre && part.instance < first_in_frame_);
    if (is_tied && !reframed_by_.empty())
      throw Failure(reframed_by_ + " moves the atoms against " + virtual_atoms_[part.instance]);
  }
  return sites;
}

} // namespace gpucoord
