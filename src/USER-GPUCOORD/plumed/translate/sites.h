// PLUMED's lists of atoms as lists of sites. It follows the input's groups and virtual atoms.
#pragma once

#include "neighbor/site_list.h"
#include "plumed/read/keywords.h"
#include "plumed/translate/frames.h"

#include <map>
#include <set>

namespace gpucoord {

class PlumedSites {
public:
  PlumedSites(PlumedOracle &oracle, std::int64_t atom_count, int replica);

  // For each action, in order. It must outlive this object.
  void pass(const PlumedAction &action);

  // Throws if PLUMED's positions of these sites, by now, aren't images of those that we would take.
  SiteList resolve(const Words &entries);
  // The same sites in PLUMED's own images. For an engine that takes no images itself, centres must
  // become points.
  SiteList in_their_images(const SiteList &sites, bool keeps_centres = true);
  // Each of the first as a point, in its image that is nearest to the same one of the second.
  SiteList nearest_images(const SiteList &sites, const SiteList &others);
  // Of two sites, as they are stored.
  SitePart midpoint(const SiteList &ends);

  [[nodiscard]] const PlumedFrames &frames() const { return frames_; }
  // The last action so far that has shifted or turned all atoms, or empty, and a count of those.
  [[nodiscard]] const std::string &reframed_by() const { return reframed_by_; }
  [[nodiscard]] int frame_number() const { return frame_number_; }
  // Counts those that have chosen images.
  [[nodiscard]] int image_number() const { return image_number_; }

private:
  struct Definition {
    SiteList sites;
    std::string problem;
  };

  SiteList gather(const Words &entries);
  SiteList ask(const std::string &keywords);
  [[nodiscard]] SiteList sites_in(const IdRange &range) const;
  SiteList read_group(const PlumedAction &action);
  void follow_images(const PlumedAction &action);
  void follow_frame(const PlumedAction &action);
  // These are in virtual_atoms.cpp.
  SitePart read_virtual_atom(const PlumedAction &action);
  SitePart read_fixed_atom(PlumedKeywords &in);
  SitePart read_ghost(PlumedKeywords &in);
  SitePart read_centre(PlumedKeywords &in, bool is_by_mass, std::optional<double> own_mass);
  [[nodiscard]] bool can_nest(const SiteList &members, bool equal_weights) const;
  std::vector<int> steps_of(const SiteList &sites, bool joins);
  [[nodiscard]] int step_of_centre(const SitePart &centre) const;
  void require_chain(std::int64_t links) const;
  void require_in_frame(const SitePart &site) const;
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
  PlumedFrames frames_;
  std::map<SitePart, int> step_of_centre_; // Also as merge_coinciding() leaves it.

  Words unsent_; // The MOLINFO lines that the oracle hasn't been told of.

  std::string reframed_by_;
  int frame_number_ = 0;
  int image_number_ = 0;
  int first_in_frame_ = 0; // The virtual atoms before this one were placed in another frame.
  bool knows_all_atoms_ = true;
  bool structure_is_whole_ = false; // By the last MOLINFO.
};

// Whether all that it does is to name atoms, or to choose their images.
bool only_prepares_atoms(const PlumedAction &action);

std::int64_t site_count(const SiteList &sites);

SitePart one_atom(std::int64_t id);
// One part for each site.
SiteList single_sites(const SiteList &sites);

} // namespace gpucoord
