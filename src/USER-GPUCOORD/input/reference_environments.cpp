#include "input/reference_environments.h"

#include "core/failure.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string_view>

namespace gpucoord {
namespace {

// The steps of -1, 0 or 1 along each axis that move along this many axes.
Reference cube_points(int axes, double step)
{
  Reference points;
  for (const double x : {-1, 0, 1})
    for (const double y : {-1, 0, 1})
      for (const double z : {-1, 0, 1})
        if (norm2(Vec3d{x, y, z}) == axes) points.push_back({Vec3d{x, y, z} * step});
  return points;
}

Reference bcc_points(double a)
{
  Reference points = cube_points(3, a / 2);
  for (const ReferencePoint &second : cube_points(1, a)) points.push_back(second);
  return points;
}

Reference diamond_points(double a)
{
  Reference points;
  for (const ReferencePoint &corner : cube_points(3, 1))
    if (corner.position.x * corner.position.y * corner.position.z > 0)
      points.push_back({corner.position * (a / 4)});
  return points;
}

Reference hcp_points(double a, double c)
{
  const double row = a * std::sqrt(3.0) / 2;
  Reference points;
  for (const double sign : {-1, 1}) {
    for (const Vec3d &in_layer : {Vec3d{a, 0, 0}, Vec3d{a / 2, row, 0}, Vec3d{-a / 2, row, 0}})
      points.push_back({in_layer * sign});
    for (const Vec3d &hollow :
         {Vec3d{a / 2, row / 3, 0}, Vec3d{-a / 2, row / 3, 0}, Vec3d{0, -2 * row / 3, 0}})
      points.push_back({hollow + Vec3d{0, 0, sign * c / 2}});
  }
  return points;
}

// In hcp and diamond, an inversion takes one kind of site to the other.
std::vector<Reference> with_inverse(const Reference &points)
{
  std::vector<Reference> both = {points, points};
  for (ReferencePoint &point : both[1]) point.position = point.position * -1.0;
  return both;
}

std::string_view trimmed(std::string_view text)
{
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// In capitals, and wherever it starts, so that a damaged record isn't passed over as a remark.
std::string record_name(std::string_view line)
{
  std::string name;
  for (const char letter : line) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isalpha(code) != 0)
      name += static_cast<char>(std::toupper(code));
    else if (!name.empty())
      break;
  }
  return name;
}

double coordinate(std::string_view line, int axis)
{
  constexpr std::size_t width = 8;
  const std::size_t start = 30 + width * axis;
  const std::string_view field = trimmed(line.substr(start, width));
  const std::string digits(field.substr(field.substr(0, 1) == "+" ? 1 : 0));
  const char *end = digits.data() + digits.size();
  double value = 0;
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value))
    throw Failure("columns " + std::to_string(start + 1) + " to " + std::to_string(start + width) +
                  " must hold " + "xyz"[axis] + ", not '" + std::string(field) + "'");
  return value;
}

PdbPoint read_atom(std::string_view line)
{
  const bool starts_right = line.substr(0, 5) == "ATOM " || line.substr(0, 6) == "HETATM";
  const bool has_columns = line.size() >= 54 && line.substr(0, 54).find('\t') == line.npos;
  // Anything just before x is the start of a number that has slipped out of its columns.
  if (!starts_right || !has_columns || line[29] != ' ')
    throw Failure("expected ATOM or HETATM from column 1, and x, y and z in columns 31 to 54, "
                  "without tabs; found '" +
                  std::string(line.substr(0, 80)) + "'");
  return {{coordinate(line, 0), coordinate(line, 1), coordinate(line, 2)},
          std::string(trimmed(line.substr(12, 4))),
          std::string(trimmed(line.substr(6, 5))),
          std::string(trimmed(line.substr(54, 6)))};
}

} // namespace

std::vector<Reference> lattice_environments(const std::string &name,
                                            const std::vector<double> &constants)
{
  if (name != "sc" && name != "bcc" && name != "fcc" && name != "hcp" && name != "diamond")
    throw Failure("the lattice must be one of sc, bcc, fcc, hcp, diamond, not '" + name + "'");
  if (constants.size() != (name == "hcp" ? 2 : 1))
    throw Failure(name + " takes " +
                  (name == "hcp" ? "two lattice constants, a and c" : "one lattice constant"));
  for (const double constant : constants)
    if (!(constant > 0) || !std::isfinite(constant))
      throw Failure("a lattice constant must be positive, not " + format_number(constant));
  const double a = constants[0];
  if (name == "sc") return {cube_points(1, a)};
  if (name == "bcc") return {bcc_points(a)};
  if (name == "fcc") return {cube_points(2, a / 2)};
  return with_inverse(name == "hcp" ? hcp_points(a, constants[1]) : diamond_points(a));
}

double furthest_point(const std::vector<Reference> &references)
{
  double furthest = 0;
  for (const Reference &reference : references)
    for (const ReferencePoint &point : reference)
      furthest = std::max(furthest, norm(point.position));
  return furthest;
}

std::vector<PdbPoint> read_pdb_points(std::istream &text, const std::string &file,
                                      LaterModels later)
{
  const std::string bytes(std::istreambuf_iterator<char>(text), {});
  if (bytes.find('\0') != bytes.npos)
    throw Failure("PDB file " + file + " is binary or UTF-16: save it as UTF-8 text");
  std::string_view rest = bytes;
  if (rest.substr(0, 3) == "\xEF\xBB\xBF") rest.remove_prefix(3);

  std::vector<PdbPoint> points;
  bool has_ended = false;
  for (long number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.substr(0, 2) == "\r\n" ? 2 : std::min<std::size_t>(1, rest.size()));
    const std::string record = line.substr(0, 1) == "#" ? "" : record_name(line);
    if (record == "END" || record == "ENDMDL") has_ended = true;
    if (has_ended && later == LaterModels::ignore) break;
    if (record != "ATOM" && record.substr(0, 6) != "HETATM") continue;
    try {
      if (has_ended) throw Failure("an atom follows END or ENDMDL: give each structure a file");
      points.push_back(read_atom(line));
    } catch (const Failure &failure) {
      throw Failure("PDB file " + file + ", line " + std::to_string(number) + ": " +
                    failure.what());
    }
  }
  if (points.empty()) throw Failure("PDB file " + file + " has no ATOM or HETATM record");
  return points;
}

std::vector<PdbPoint> read_pdb_points(const std::string &file, LaterModels later)
{
  std::ifstream text(file, std::ios::binary);
  text.peek(); // A directory opens, and fails only here.
  if (text.fail()) throw Failure("can't read PDB file " + file + ": " + std::strerror(errno));
  return read_pdb_points(text, file, later);
}

} // namespace gpucoord
