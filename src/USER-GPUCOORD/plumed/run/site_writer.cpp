#include "plumed/run/site_writer.h"

#include "core/failure.h"
#include "plumed/run/files.h"
#include "plumed/run/whole_cluster.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <numeric>

namespace gpucoord {

namespace {

std::FILE *open_as_plumed_does(const std::string &path, bool continues)
{
  std::error_code error;
  if (!continues && std::filesystem::is_regular_file(path, error)) {
    int number = 0;
    while (std::filesystem::exists(backup_of(path, number), error)) ++number;
    std::filesystem::rename(path, backup_of(path, number), error);
    if (error) throw Failure("can't move " + path + " out of the way: " + error.message());
  }
  std::FILE *stream = std::fopen(path.c_str(), continues ? "a" : "w");
  if (stream == nullptr) throw Failure("can't write " + path + ": " + std::strerror(errno));
  return stream;
}

// Our real harmonics as PLUMED's complex ones, of unit length: the real parts from m = -l to l, and
// then the imaginary ones.
std::vector<double> complex_harmonics(const std::vector<double> &ours)
{
  const std::size_t width = ours.size();
  const std::size_t degree = width / 2;
  const double length = std::sqrt(std::inner_product(ours.begin(), ours.end(), ours.begin(), 0.0));
  std::vector<double> theirs(2 * width);
  if (length == 0) return theirs;
  theirs[degree] = ours[0] / length;
  for (std::size_t m = 1; m <= degree; ++m) {
    const double real = ours[2 * m - 1] / (M_SQRT2 * length);
    const double imaginary = ours[2 * m] / (M_SQRT2 * length);
    const double sign = m % 2 == 0 ? 1 : -1;
    theirs[degree + m] = sign * real;
    theirs[degree - m] = real;
    theirs[width + degree + m] = sign * imaginary;
    theirs[width + degree - m] = -imaginary;
  }
  return theirs;
}

} // namespace

SiteWriter::SiteWriter(SiteFile file, const std::string &path, bool continues)
    : file_(std::move(file)), path_(path),
      stream_(open_as_plumed_does(path, continues), std::fclose)
{
}

void SiteWriter::hold(const Box &box, double time)
{
  held_.clear();
  for (const ExportedArray &array : file_.arrays) held_.push_back(*array.host);
  box_ = box;
  std::fill_n(box_.periodic, 3, true);
  time_ = time;
}

void SiteWriter::write_values() const
{
  std::FILE *out = stream_.get();
  const int digits = file_.precision.value_or(6);
  const int width = file_.precision ? digits + 5 : 0;
  const auto put = [&](double number) { std::fprintf(out, " %*.*f", width, digits, number); };
  const HostArray &values = held_[0];
  std::vector<std::size_t> rows;
  for (std::size_t site = 0; site < values.size(); ++site)
    if (!file_.skips_absent || values.weight(site) != 0) rows.push_back(site);
  std::fprintf(out, "%zu\n", rows.size());
  const bool is_tilted = box_.edge[1].x != 0 || box_.edge[2].x != 0 || box_.edge[2].y != 0;
  for (int edge = 0; edge < 3; ++edge)
    for (int axis = 0; axis < 3; ++axis)
      if (is_tilted || axis == edge) put(box_.edge[edge][axis] * file_.length_factor);
  std::fputc('\n', out);

  const NearestImage nearest(box_, no_cutoff);
  for (const std::size_t site : rows) {
    Vec3d place = held_[1].position(site);
    if (held_.size() > 2) place = nearest(place - held_[2].position(0));
    std::fputc('X', out);
    for (int axis = 0; axis < 3; ++axis) put(place[axis] * file_.length_factor);
    // PLUMED stores nothing for a site that has next to no weight.
    const double stored = values.weight(site) > std::numeric_limits<double>::epsilon() ? 1 : 0;
    if (file_.has_weights) put(stored * values.weight(site));
    put(stored * values.value(site));
    if (values.has_vectors)
      for (const double part : complex_harmonics(values.vector(site)))
        put(stored * part * (file_.has_unit_vectors ? 1 : values.value(site)));
    std::fputc('\n', out);
  }
}

void SiteWriter::write_indices(const std::vector<std::size_t> &members) const
{
  std::FILE *out = stream_.get();
  std::fprintf(out,
               "CLUSTERING RESULTS AT TIME %f : NUMBER OF ATOMS IN %d TH LARGEST CLUSTER EQUALS "
               "%zu \nINDICES OF ATOMS : ",
               time_, file_.rank, members.size());
  for (const std::size_t site : members)
    std::fprintf(out, "%lld ", static_cast<long long>(file_.ids[site] - 1));
  std::fputc('\n', out);
}

void SiteWriter::write_positions(const std::vector<std::size_t> &members) const
{
  std::vector<Vec3d> places;
  places.reserve(members.size());
  for (const std::size_t site : members) places.push_back(held_[1].position(site));
  if (file_.link_cutoff != 0) make_whole(places, box_, file_.link_cutoff, file_.near_enough);
  std::fprintf(stream_.get(), "%zu \natoms in %d th largest cluster \n", members.size(),
               file_.rank);
  for (const Vec3d &place : places) {
    const Vec3d shown = place * file_.length_factor;
    std::fprintf(stream_.get(), "X %f %f %f \n", shown.x, shown.y, shown.z);
  }
}

void SiteWriter::write() const
{
  if (held_.empty()) return;
  std::vector<std::size_t> members;
  for (std::size_t site = 0; site < held_[0].size(); ++site)
    if (held_[0].weight(site) != 0) members.push_back(site);
  if (file_.format == SiteFile::Format::values) write_values();
  if (file_.format == SiteFile::Format::cluster_indices) write_indices(members);
  if (file_.format == SiteFile::Format::cluster_positions) write_positions(members);
  if (std::fflush(stream_.get()) != 0)
    throw Failure("can't write " + path_ + ": " + std::strerror(errno));
}

} // namespace gpucoord
