#include "input/environment_keywords.h"

#include "core/failure.h"
#include "input/reference_environments.h"

#include <algorithm>

namespace gpucoord {

bool EnvironmentParser::read(const std::string &key)
{
  if (key == "lattice") {
    read_lattice();
  } else if (key == "files") {
    files_.resize(in_.integer("the number of files", 1, most_references));
    for (std::string &file : files_) file = in_.word(key);
  } else if (key == "names") {
    read_names();
  } else if (key == "sigma") {
    sigma = in_.positive(key);
  } else if (key == "sharpness") {
    sharpness = in_.positive(key);
  } else {
    return false;
  }
  return true;
}

void EnvironmentParser::read_lattice()
{
  const std::string name = in_.word("lattice");
  std::vector<double> constants = {in_.positive("the lattice constant")};
  if (name == "hcp") constants.push_back(in_.positive("hcp's second lattice constant"));
  references = lattice_environments(name, constants);
}

void EnvironmentParser::read_names()
{
  constexpr int most_names = 32; // As LAMMPS has groups.
  for (int left = in_.integer("the number of names", 1, most_names); left > 0; --left) {
    const std::string name = in_.word("an atom's name");
    if (std::count(names_.begin(), names_.end(), name) != 0)
      throw Failure("the name '" + name + "' is repeated");
    names_.push_back(name);
    groups.push_back(in_.word("the group of the name '" + name + "'"));
  }
}

Reference EnvironmentParser::read_file(const std::string &file) const
{
  Reference reference;
  for (const PdbPoint &point : read_pdb_points(file)) {
    const std::string atom = "PDB file " + file + ": atom " + point.serial;
    if (norm2(point.position) == 0)
      throw Failure(atom + " is at the origin, where the site is: list only its neighbours");
    const auto named = std::find(names_.begin(), names_.end(), point.name);
    if (!names_.empty() && named == names_.end())
      throw Failure(atom + " has the name '" + point.name + "', which 'names' gives no group");
    reference.push_back({point.position, static_cast<int>(named - names_.begin())});
  }
  return reference;
}

void EnvironmentParser::require_each_name() const
{
  std::vector<char> used(names_.size());
  for (const Reference &reference : references)
    for (const ReferencePoint &point : reference) used[point.kind] = 1;
  for (std::size_t kind = 0; kind < names_.size(); ++kind)
    if (used[kind] == 0) throw Failure("no atom in the files has the name '" + names_[kind] + "'");
}

void EnvironmentParser::finish()
{
  for (const char *other : {"files", "names"}) in_.forbid_together("lattice", other);
  for (const char *other : {"group", "ids2", "point", "neighbors"})
    in_.forbid_together("names", other);
  if (!in_.saw("lattice") && !in_.saw("files"))
    throw Failure("either 'lattice' or 'files' is required");
  if (!in_.saw("sigma")) throw Failure("keyword 'sigma' is required");
  for (const std::string &file : files_) references.push_back(read_file(file));
  if (!names_.empty()) require_each_name();
}

// A step at the usual three sigma would make the value jump by a tenth of a neighbour's share.
Switch EnvironmentParser::default_switch() const
{
  Switch function;
  function.shape.kind = SwitchKind::cubic;
  function.r0 = sigma;
  function.d0 = furthest_point(references) + 3 * sigma;
  function.cutoff = function.d0 + sigma;
  return function;
}

void EnvironmentParser::require_reach(const Switch &function) const
{
  const double furthest = furthest_point(references);
  if (function.reach() <= furthest)
    throw Failure("the cutoff of " + format_number(function.reach()) +
                  " leaves out a reference neighbour at " + format_number(furthest) +
                  ": check the unit of both");
}

} // namespace gpucoord
