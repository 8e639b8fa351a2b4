#include "colvars/read/settings.h"

#include "core/failure.h"
#include "lammps/internals.h"

#include "fix.h"
#include "input.h"
#include "modify.h"

#include <climits>

namespace gpucoord {

using LAMMPS_NS::LAMMPS;

Thermostat::Thermostat(const LAMMPS *lmp, std::string id) : id_(std::move(id))
{
  temperature_ = last_target_ = target(lmp);
}

std::optional<double> Thermostat::target(const LAMMPS *lmp) const
{
  if (id_ == "NULL") return 0;
  LAMMPS_NS::Fix *fix = lmp->modify->get_fix_by_id(id_);
  int dimension = 0;
  const void *found = fix != nullptr ? fix->extract("t_target", dimension) : nullptr;
  if (found == nullptr) return {};
  const std::string style = fix->style;
  if (style.rfind("rigid", 0) == 0 && style.find("small") == std::string::npos)
    return internals::first_target_of_rigid(*fix);
  return *static_cast<const double *>(found);
}

double Thermostat::temperature(const LAMMPS *lmp)
{
  if (const std::optional<double> now = target(lmp); now && now != last_target_)
    temperature_ = last_target_ = now;
  if (temperature_) return *temperature_;
  const bool exists = lmp->modify->get_fix_by_id(id_) != nullptr;
  throw Failure("tstat's fix " + id_ + (exists ? " is not a thermostat" : " does not exist"));
}

void Thermostat::end_run(const LAMMPS *lmp) { last_target_ = target(lmp); }

bool ColvarsSettings::read_stock_keyword(const LAMMPS *lmp, Arguments &in)
{
  if (in.accept("input"))
    input = in.accept("") ? "" : in.word("input");
  else if (in.accept("output"))
    output = in.accept("") ? "" : in.word("output");
  else if (in.accept("seed"))
    seed = in.integer("seed", 1, INT_MAX);
  else if (in.accept("unwrap"))
    unwraps = in.accept("1") || (!in.accept("0") && in.yes_or_no("unwrap"));
  else if (in.accept("tstat"))
    thermostat = Thermostat(lmp, in.word("tstat"));
  else
    return false;
  if (input == "NULL") input.clear();
  return true;
}

ColvarsSettings ColvarsSettings::parse(const LAMMPS *lmp, Arguments &in)
{
  ColvarsSettings settings;
  settings.file = in.word("the Colvars file");
  while (!in.done()) {
    if (in.next_starts_with("c_"))
      settings.computes.push_back(in.compute_id("a variable"));
    else if (in.accept("takeover"))
      settings.takeover =
          static_cast<ColvarsTakeover>(in.choice("takeover", {"auto", "all", "none"}));
    else if (!settings.print.read(in) && !settings.read_stock_keyword(lmp, in))
      throw Failure("unknown keyword '" + in.word("a keyword") + "'");
  }
  return settings;
}

} // namespace gpucoord
