#include "plumed/run/site_feeds.h"

#include "plumed/read/reader.h"

#include <algorithm>

namespace gpucoord {

SiteFeeds::SiteFeeds(const Rewriting &rewriting, double length_to_plumed)
    : length_to_plumed_(length_to_plumed)
{
  for (const ArrayFeed &feed : rewriting.arrays) {
    const std::vector<double> zeros(feed.first_atom == 0 ? feed.values.size : 0);
    arrays_.push_back({feed, zeros, zeros});
  }
}

void SiteFeeds::open_files(const Rewriting &rewriting, const std::string &suffix, bool continues,
                           double time_of_step)
{
  time_of_step_ = time_of_step;
  for (const SiteFile &file : rewriting.files)
    writers_.emplace_back(file, with_suffix(file.name, suffix), continues);
}

void SiteFeeds::give_pointers(const PlumedInstance &plumed)
{
  for (Array &array : arrays_) {
    if (array.feed.first_atom != 0) continue;
    plumed.command("setValue " + array.feed.name, array.value.data());
    plumed.command("setValueForces " + array.feed.name, array.force.data());
  }
}

void SiteFeeds::add_wants(const PlumedInstance &plumed, std::int64_t step,
                          const std::vector<std::int64_t> &further_ids, std::vector<char> &wants)
{
  step_ = step;
  for (Array &array : arrays_) {
    const ArrayFeed &feed = array.feed;
    array.is_wanted = feed.first_atom != 0 ? std::binary_search(further_ids.begin(),
                                                                further_ids.end(), feed.first_atom)
                                           : plumed.query<int>("isExtraCVNeeded " + feed.name) != 0;
    wants.push_back(array.is_wanted ? 1 : 0);
  }
  for (const SiteWriter &writer : writers_)
    wants.insert(wants.end(), writer.file().arrays.size(), writer.is_due(step) ? 1 : 0);
}

std::vector<std::int64_t> SiteFeeds::wanted_sizes() const
{
  std::vector<std::int64_t> sizes;
  sizes.reserve(arrays_.size());
  for (const Array &array : arrays_) sizes.push_back(array.is_wanted ? array.feed.values.size : 0);
  return sizes;
}

void SiteFeeds::hand_over(const Box &box, std::vector<Vec3d> &positions, std::vector<Vec3d> &forces)
{
  for (Array &array : arrays_) {
    const HostArray &host = *array.feed.values.host;
    for (std::size_t site = 0; site < host.size() && array.is_wanted; ++site) {
      if (array.feed.first_atom == 0) {
        array.value[site] = host.value(site);
        array.force[site] = 0;
        continue;
      }
      const std::size_t atom = array.feed.first_atom - 1 + 2 * site;
      const Vec3d half{0.5 * host.value(site) / length_to_plumed_, 0, 0};
      positions[atom] = host.position(site) - half;
      positions[atom + 1] = host.position(site) + half;
      forces[atom] = forces[atom + 1] = {};
    }
  }
  for (SiteWriter &writer : writers_)
    if (writer.is_due(step_)) writer.hold(box, time_of_step_ * static_cast<double>(step_));
}

std::vector<std::vector<double>> SiteFeeds::adjoints(const std::vector<Vec3d> &forces,
                                                     double force_to_md) const
{
  std::vector<std::vector<double>> all;
  for (const Array &array : arrays_) {
    std::vector<double> &own = all.emplace_back(array.is_wanted ? array.feed.values.size : 0);
    for (std::size_t site = 0; site < own.size(); ++site)
      own[site] = array.feed.first_atom == 0
                      ? -array.force[site] * force_to_md
                      : -forces[array.feed.first_atom + 2 * site].x / length_to_plumed_;
  }
  return all;
}

void SiteFeeds::write_files() const
{
  for (const SiteWriter &writer : writers_)
    if (writer.is_due(step_)) writer.write();
}

} // namespace gpucoord
