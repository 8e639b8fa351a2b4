#include "core/failure.h"
#include "input/reference_environments.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

namespace gpucoord {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::string_literals;

// The sites within `reach` of one site of a crystal with an orthogonal cell.
std::vector<Vec3d> neighbors_in(const Vec3d &cell, const std::vector<Vec3d> &basis,
                                std::size_t site, double reach)
{
  std::vector<Vec3d> found;
  for (const double x : {-1, 0, 1})
    for (const double y : {-1, 0, 1})
      for (const double z : {-1, 0, 1})
        for (const Vec3d &other : basis) {
          const Vec3d bond = (Vec3d{x, y, z} + other - basis[site]) * cell;
          if (norm(bond) > 0 && norm(bond) < reach) found.push_back(bond);
        }
  return found;
}

void expect_same_points(const Reference &reference, const std::vector<Vec3d> &expected)
{
  EXPECT_EQ(reference.size(), expected.size());
  for (const Vec3d &position : expected) {
    const auto is_there = [&](const ReferencePoint &point) {
      return point.kind == 0 && norm(point.position - position) < 1e-12;
    };
    EXPECT_EQ(std::count_if(reference.begin(), reference.end(), is_there), 1);
  }
}

TEST(ReferenceEnvironments, AreTheNeighboursInEachCrystal)
{
  struct Crystal {
    std::string name;
    std::vector<double> constants;
    Vec3d cell;
    std::vector<Vec3d> basis; // With one site of each kind first.
    std::size_t kinds;
    double furthest;
  };
  const Vec3d cube{2, 2, 2};
  const std::vector<Vec3d> fcc = {{0, 0, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}};
  std::vector<Vec3d> diamond;
  for (const Vec3d &site : fcc) diamond.insert(diamond.end(), {site, site + cube * 0.125});
  const std::vector<Vec3d> hcp = {{0, 0, 0}, {0.5, 1.0 / 6, 0.5}, {0.5, 0.5, 0}, {0, 2.0 / 3, 0.5}};
  const Crystal crystals[] = {{"sc", {2}, cube, {{0, 0, 0}}, 1, 2},
                              {"bcc", {2}, cube, {{0, 0, 0}, {0.5, 0.5, 0.5}}, 1, 2},
                              {"fcc", {2}, cube, fcc, 1, std::sqrt(2.0)},
                              {"diamond", {2}, cube, diamond, 2, std::sqrt(0.75)},
                              {"hcp", {3, 6}, {3, 3 * std::sqrt(3.0), 6}, hcp, 2, std::sqrt(12.0)}};
  for (const Crystal &crystal : crystals) {
    SCOPED_TRACE(crystal.name);
    const std::vector<Reference> references = lattice_environments(crystal.name, crystal.constants);
    ASSERT_EQ(references.size(), crystal.kinds);
    EXPECT_NEAR(furthest_point(references), crystal.furthest, 1e-12);
    for (std::size_t site = 0; site < crystal.kinds; ++site)
      expect_same_points(references[site],
                         neighbors_in(crystal.cell, crystal.basis, site, 1.01 * crystal.furthest));
  }
}

TEST(ReferenceEnvironments, NeedAKnownLatticeAndItsConstants)
{
  const std::tuple<const char *, std::vector<double>, const char *> cases[] = {
      {"ice", {1}, "one of sc, bcc, fcc, hcp, diamond, not 'ice'"},
      {"hcp", {1}, "hcp takes two lattice constants"},
      {"fcc", {1, 2}, "fcc takes one lattice constant"},
      {"hcp", {1, -2}, "must be positive, not -2"}};
  for (const auto &entry : cases)
    EXPECT_THAT([&] { lattice_environments(std::get<0>(entry), std::get<1>(entry)); },
                ThrowsMessage<Failure>(HasSubstr(std::get<2>(entry))));
}

std::vector<PdbPoint> read(const std::string &text, LaterModels later = LaterModels::reject)
{
  std::istringstream stream(text);
  return read_pdb_points(stream, "ice.pdb", later);
}

std::string oxygen() { return "ATOM      1  OW  SOL A   1       1.500  -2.250   0.125"; }
std::string sodium()
{
  return "HETATM    2 Na1+ ION     2    -100.000-200.000  +3.000  1.00  0.00";
}

TEST(PdbPoints, AreReadAsPeopleSaveThem)
{
  for (const std::string &text :
       {oxygen() + "\n" + sodium() + "\nEND\n", oxygen() + "\n" + sodium(),
        "\xEF\xBB\xBF" + oxygen() + "\r\n" + sodium() + "\r\nEND\r\n",
        oxygen() + "\r" + sodium() + "\r",
        "# atom list\nREMARK ATOM\nMODEL 1\n\n" + oxygen() + " \t\nTER\n" + sodium() +
            "\nENDMDL\nEND\n\n"}) {
    SCOPED_TRACE(text);
    const std::vector<PdbPoint> points = read(text);
    ASSERT_EQ(points.size(), 2U);
    EXPECT_EQ(points[0].name + points[0].serial + points[1].name + points[1].serial, "OW1Na1+2");
    EXPECT_EQ(norm(points[0].position - Vec3d{1.5, -2.25, 0.125}), 0);
    EXPECT_EQ(norm(points[1].position - Vec3d{-100, -200, 3}), 0);
  }
  EXPECT_EQ(read(oxygen() + "\nENDMDL\n" + sodium(), LaterModels::ignore).size(), 1U);
}

TEST(PdbPoints, NameTheLineOfAMistake)
{
  const std::pair<std::string, const char *> cases[] = {
      {"REMARK\r\n\r\nATOM 1 O X 1 1.5 2.5 3.5\r\n", "ice.pdb, line 3: expected ATOM or HETATM"},
      {oxygen() + "\n " + oxygen(), "line 2: expected ATOM or HETATM"},
      {oxygen().replace(0, 4, "atom"), "line 1: expected ATOM or HETATM"},
      {oxygen().substr(0, 52), "line 1: expected ATOM or HETATM"},
      {sodium().erase(27, 1), "line 1: expected ATOM or HETATM"},
      {oxygen().insert(27, " "), "line 1: columns 39 to 46 must hold y, not '0  -2.25'"},
      {oxygen().replace(34, 1, ","), "columns 31 to 38 must hold x, not '1,500'"},
      {oxygen().replace(49, 5, "  nan"), "columns 47 to 54 must hold z, not 'nan'"},
      {oxygen().replace(49, 5, "     "), "must hold z, not ''"},
      {oxygen() + "\nEND\n" + sodium(), "line 3: an atom follows END"},
      {"2\n\nO 0 0 1\nO 0 1 0\n", "ice.pdb has no ATOM or HETATM record"},
      {"A\0T\0"s, "UTF-16"}};
  for (const auto &entry : cases)
    EXPECT_THAT([&] { read(entry.first); }, ThrowsMessage<Failure>(HasSubstr(entry.second)))
        << entry.first;
  EXPECT_THAT([] { read_pdb_points("/"); }, ThrowsMessage<Failure>(HasSubstr("can't read")));
}

} // namespace
} // namespace gpucoord
