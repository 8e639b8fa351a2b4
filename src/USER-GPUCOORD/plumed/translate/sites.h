// PLUMED's lists of atoms as lists of sites. It follows the input's groups and virtual atoms.
#pragma once

#include "neighbor/site_list.h"
#include "plumed/read/keywords.h"

#include <map>
#include <set>

namespace gpucoord {

class PlumedSites {
public:
  PlumedSites(PlumedOracle &oracle, std::int64_t atom_count, int replica);

  // For each action, in order. It must outlive this object.
  void pass(const PlumedAction &action);

  // Throws if PLUMED's positions of these sites, by now, aren't those that we would take.
  SiteList resolve(const Words &entries, bool periodic);

  // The last action so far that has shifted or turned all atoms, or empty.
  [[nodiscard]] const std::string &reframed_by() const { return reframed_by_; }

private:
  struct Definition {
    SiteList sites;
    std::string problem;
  };

  SiteList gather(const Words &entries);
  SiteList ask(const std::string &keywords);
  [[nodiscard]] SiteList sites_in(const IdRange &range) const;
  SiteList read_group(const PlumedAction &action);
  SitePart read_virtual_atom(const PlumedAction &action);
  void require_chain(const SiteList &members) const;
  void nest(SitePart &centre, const SiteList &members) const;
  void append(SiteList &sites, const SiteList &more, std::int64_t &count) const;
  [[nodiscard]] std::string line_for_replica(const PlumedAction &action) const;
  [[nodiscard]] const SiteList &sites_of(const std::string &label) const;

  // PLUMED numbers its virtual atoms after the real ones.
  [[nodiscard]] bool is_known(std::int64_t serial) const;
  std::vector<std::int64_t> serials_in(const Words &entries);
  [[nodiscard]] std::vector<std::int64_t> serials_of(const SiteList &sites) const;
  [[nodiscard]] SiteList sites_with(const std::vector<std::int64_t> &serials) const;

  PlumedOracle &oracle_;
  std::int64_t atom_count_;
  int replica_;
  std::map<std::string, Definition> definitions_;
  std::map<std::string, SiteList> answers_;
  std::set<std::string> other_labels_;
  Words virtual_atoms_;
  std::set<int> with_set_mass_;
  std::shared_ptr<std::vector<double>> held_masses_ = std::make_shared<std::vector<double>>();
  Words unsent_;           // The MOLINFO lines that the oracle hasn't been told of.
  std::string shifted_by_; // An action that has moved atoms, if only to other images.
  std::string reframed_by_;
  int first_in_frame_ = 0; // The virtual atoms before this one were placed in another frame.
  bool knows_all_atoms_ = true;
  bool structure_is_whole_ = false; // By the last MOLINFO.
};

// Whether all that it does is to name atoms, or to choose their images.
bool only_prepares_atoms(const PlumedAction &action);

std::int64_t site_count(const SiteList &sites);

// One part for each site.
SiteList single_sites(const SiteList &sites);

} // namespace gpucoord
