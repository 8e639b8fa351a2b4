#include "plumed/translate/sites.h"

#include "core/failure.h"
#include "plumed/read/limits.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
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

Failure no_such_atom(std::int64_t serial)
{
  return Failure("LAMMPS has no atom " + std::to_string(serial));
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

SitePart one_atom(std::int64_t id) { return atoms_in({{id, 1, 1}})[0]; }

SiteList single_sites(const SiteList &sites)
{
  SiteList singles;
  for (const SitePart &part : sites) {
    if (part.kind != Kind::atoms)
      singles.push_back(part);
    else
      for_each_id(part.ids, [&](std::int64_t id) { singles.push_back(one_atom(id)); });
  }
  return singles;
}

PlumedSites::PlumedSites(PlumedOracle &oracle, std::int64_t atom_count, int replica)
    : oracle_(oracle), atom_count_(atom_count), replica_(replica), frames_(oracle)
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

void PlumedSites::follow_images(const PlumedAction &action)
try {
  ++image_number_;
  if (action.name == "WRAPAROUND") throw Failure("we don't follow it");
  require_chain(2);
  PlumedKeywords in(action, oracle_, replica_);
  const auto entities = in.numbered_lists("ENTITY", 0);
  if (in.number("STRIDE").value_or(1) != 1) throw Failure("it skips steps");
  in.finish();
  for (const auto &entity : entities) {
    const std::vector<std::int64_t> chain = serials_of(gather(entity.second));
    if (std::any_of(chain.begin(), chain.end(), [&](std::int64_t id) { return id > atom_count_; }))
      throw Failure("it moves a virtual atom");
    frames_.make_whole(chain);
  }
} catch (const Failure &failure) {
  frames_.lose_images(action.name + " chooses them, but " + failure.what());
}

void PlumedSites::follow_frame(const PlumedAction &action)
try {
  reframed_by_ = action.name;
  ++frame_number_;
  // A box that hasn't been turned is upright already.
  if (action.name != "RESET_CELL" || frames_.is_fitted())
    first_in_frame_ = static_cast<int>(virtual_atoms_.size());
  PlumedKeywords in(action, oracle_, replica_);
  if (in.number("STRIDE").value_or(1) != 1) throw Failure("it skips steps");
  const std::string type = in.text("TYPE").value_or("SIMPLE");
  if (action.name == "RESET_CELL") {
    in.finish();
    return frames_.reset_cell();
  }
  const std::string file = in.required_text("REFERENCE");
  const bool joins = !in.flag("NOPBC");
  in.finish();
  if (type != "SIMPLE" && type != "OPTIMAL" && type != "OPTIMAL-FAST")
    throw Failure("we don't know TYPE=" + type);
  if (joins) require_chain(2);
  frames_.fit(file, type != "SIMPLE", joins, atom_count_);
} catch (const Failure &failure) {
  frames_.lose_frame(action.name + " chooses that, but " + failure.what());
}

void PlumedSites::pass(const PlumedAction &action)
{
  if (is_one_of(action, {"WHOLEMOLECULES", "WRAPAROUND"})) follow_images(action);
  if (is_one_of(action, {"FIT_TO_TEMPLATE", "RESET_CELL"})) follow_frame(action);
  if (may_hide_virtual_atoms(action)) knows_all_atoms_ = false;

  Definition definition;
  try {
    if (action.name == "MOLINFO") {
      answers_.clear();
      structure_is_whole_ = action.has({"WHOLE"});
      unsent_.push_back("MOLINFO" + line_for_replica(action));
    } else if (is_virtual_atom(action)) {
      definition.sites = {read_virtual_atom(action)};
    } else if (action.name == "GROUP") {
      definition.sites = read_group(action);
    }
  } catch (const Failure &failure) {
    definition.problem = action.title() + ": " + failure.what();
  }
  // Several virtual atoms may lack a label.
  const std::string name =
      action.label.empty() ? action.name + " on line " + std::to_string(action.line) : action.label;
  if (is_virtual_atom(action)) virtual_atoms_.push_back(name);
  if (is_virtual_atom(action) || action.name == "GROUP")
    definitions_.emplace(name, std::move(definition));
  else
    other_labels_.insert(action.label);
}

// The oracle is told of no group or virtual atom, since PLUMED's time goes by their number squared.
SiteList PlumedSites::read_group(const PlumedAction &action)
{
  PlumedKeywords in(action, oracle_, replica_);
  std::string index_file;
  for (const std::string key : {"NDX_FILE", "NDX_GROUP"})
    if (const auto name = in.text(key)) index_file += " " + quoted_word(key + "=" + *name);
  const Words atoms = index_file.empty() ? in.list("ATOMS").value_or(Words{}) : Words{};
  const Words removed = in.list("REMOVE").value_or(Words{});
  const bool unique = in.flag("UNIQUE");
  const bool sorts = in.flag("SORT") || unique;
  in.finish();
  if (removed.empty() && !sorts) return index_file.empty() ? gather(atoms) : ask(index_file);

  // Each mention removes the first such atom that is left.
  std::unordered_map<std::int64_t, int> to_remove;
  for (const std::int64_t serial : serials_in(removed)) ++to_remove[serial];
  std::vector<std::int64_t> serials;
  for (const std::int64_t serial :
       index_file.empty() ? serials_in(atoms) : serials_of(ask(index_file))) {
    if (to_remove[serial]-- > 0) continue;
    if (serial <= 0) throw no_such_atom(-serial);
    serials.push_back(serial);
  }
  if (sorts) std::sort(serials.begin(), serials.end());
  if (unique) serials.erase(std::unique(serials.begin(), serials.end()), serials.end());
  return sites_with(serials);
}

// An atom that doesn't exist is negative, and does no harm if it is removed again.
std::vector<std::int64_t> PlumedSites::serials_in(const Words &entries)
{
  std::vector<std::int64_t> serials;
  for (const std::string &entry : entries) {
    const std::optional<IdRange> range = read_range(entry);
    if (static_cast<std::int64_t>(serials.size()) + (range ? range->count : 0) >
        longest_atom_list(atom_count_))
      throw Failure("a list is too long");
    if (range) {
      for_each_id({*range},
                  [&](std::int64_t id) { serials.push_back(is_known(id) ? id : -std::abs(id)); });
    } else {
      const std::vector<std::int64_t> more = serials_of(gather({entry}));
      serials.insert(serials.end(), more.begin(), more.end());
    }
  }
  return serials;
}

std::vector<std::int64_t> PlumedSites::serials_of(const SiteList &sites) const
{
  std::vector<std::int64_t> serials;
  for (const SitePart &part : sites) {
    if (part.kind == Kind::atoms)
      for_each_id(part.ids, [&](std::int64_t id) { serials.push_back(id); });
    else
      serials.push_back(atom_count_ + 1 + part.instance);
  }
  return serials;
}

SiteList PlumedSites::sites_with(const std::vector<std::int64_t> &serials) const
{
  SiteList sites;
  std::int64_t count = 0;
  for (const std::int64_t serial : serials) {
    if (serial > atom_count_)
      append(sites, sites_of(virtual_atoms_[serial - atom_count_ - 1]), count);
    else if (!sites.empty() && sites.back().kind == Kind::atoms)
      add_id(sites.back().ids, serial);
    else
      append(sites, atoms_in({{serial, 1, 1}}), count);
  }
  return sites;
}

void PlumedSites::append(SiteList &sites, const SiteList &more, std::int64_t &count) const
{
  // Groups that list each other twice would grow without bound.
  count += site_count(more);
  if (count > longest_atom_list(atom_count_)) throw Failure("a list repeats its atoms too often");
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

bool PlumedSites::is_known(std::int64_t serial) const
{
  const auto virtual_count = static_cast<std::int64_t>(virtual_atoms_.size());
  return serial >= 1 && serial <= atom_count_ + (knows_all_atoms_ ? virtual_count : 0);
}

SiteList PlumedSites::ask(const std::string &keywords)
{
  if (const auto known = answers_.find(keywords); known != answers_.end()) return known->second;
  std::vector<std::int64_t> serials;
  for (const double serial : oracle_.group(std::exchange(unsent_, {}), keywords))
    if (!is_known(serials.emplace_back(std::llround(serial)))) throw no_such_atom(serials.back());
  return answers_[keywords] = sites_with(serials);
}

SiteList PlumedSites::sites_in(const IdRange &range) const
{
  for (const std::int64_t end : {range.first, last_id(range)})
    if (!is_known(end)) throw no_such_atom(end);
  if (range.stride > 0 && highest_id(range) <= atom_count_) return atoms_in({range});
  std::vector<std::int64_t> serials;
  for_each_id({range}, [&](std::int64_t serial) { serials.push_back(serial); });
  return sites_with(serials);
}

SiteList PlumedSites::gather(const Words &entries)
{
  SiteList sites;
  std::int64_t count = 0;
  for (const std::string &entry : entries) {
    if (const std::optional<IdRange> range = read_range(entry)) {
      append(sites, sites_in(*range), count);
    } else if (entry == "@mdatoms") {
      append(sites, sites_in({1, 1, atom_count_}), count);
    } else if (entry == "@allatoms") {
      if (!knows_all_atoms_)
        throw Failure("@allatoms may hold virtual atoms that we don't know, unlike @mdatoms");
      const auto virtual_count = static_cast<std::int64_t>(virtual_atoms_.size());
      append(sites, sites_in({1, 1, atom_count_ + virtual_count}), count);
    } else if (definitions_.count(entry) != 0) {
      append(sites, sites_of(entry), count);
    } else if (other_labels_.count(entry) != 0) {
      throw Failure("'" + entry + "' is neither a GROUP nor a virtual atom that we know");
    } else {
      append(sites, ask(" " + quoted_word("ATOMS=" + quoted_word(entry))), count);
    }
  }
  return sites;
}

SiteList PlumedSites::resolve(const Words &entries)
{
  SiteList sites = gather(entries);
  if (sites.empty()) throw Failure("a list of atoms is missing or empty");
  for (SitePart &part : sites) {
    require_in_frame(part);
    part.is_in_reset_cell = part.is_fixed_point() && frames_.is_turned();
  }
  return sites;
}

SiteList PlumedSites::in_their_images(const SiteList &sites, bool keeps_centres)
{
  frames_.require_images();
  if (keeps_centres && !frames_.has_other_images()) return sites;
  SiteList placed;
  std::int64_t count = 0;
  for (const SitePart &site : single_sites(sites)) {
    const bool stays = site.kind == Kind::point ||
                       (site.kind == Kind::atoms && !frames_.is_moved(site.ids[0].first));
    append(placed, {stays ? site : frames_.point_at(steps_of({site}, false)[0])}, count);
  }
  return placed;
}

} // namespace gpucoord
