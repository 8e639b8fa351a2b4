#include "input/shared_keywords.h"

#include "core/failure.h"
#include "input/function_keywords.h"
#include "ops/axis.h"

namespace gpucoord {

Device parse_device(Arguments &in)
{
  return static_cast<Device>(in.choice("device", {"auto", "cpu", "gpu", "kokkos"}));
}

SharedParser::SharedParser(Arguments &arguments, const std::string &group, FindGraph find)
    : sites(arguments, group), in_(arguments), find_(std::move(find)), weights_(arguments)
{
}

void SharedParser::read_all(const std::function<bool(const std::string &)> &read_own,
                            const std::function<bool()> &read_repeated)
{
  while (!in_.done()) {
    if (read_repeated()) continue;
    if (const std::string key = in_.keyword(); !read_own(key)) read(key);
  }
}

bool SharedParser::read_pair_file(const std::string &key)
{
  if (key == "pairs") pair_file = in_.word(key);
  return key == "pairs";
}

bool SharedParser::read_axis(const std::string &key)
{
  constexpr int last_place = 1000000;
  if (key != "axis") return false;
  axis_ = {in_.integer("axis's first atom", 1, last_place),
           in_.integer("axis's second atom", 1, last_place)};
  if (axis_[0] == axis_[1]) throw Failure("an axis needs two different atoms");
  return true;
}

void SharedParser::refuse_neighbors(const std::string &key, const std::string &since)
{
  if (key == "group" || key == "ids2" || key == "point" || key == "neighbors" || key == "apply")
    throw Failure(since + ", so it takes no '" + key + "'");
}

int SharedParser::add_axes(int centres, const std::string &needed_by)
{
  SiteList ends = graph.sites_of(centres).list;
  if (axis_[0] == 0 || ends.size() != 1 || ends[0].kind != SitePart::Kind::molecule_centres)
    throw Failure(needed_by + " needs 'axis', and centres 'per molecule' at both ends of a pair");
  ends[0].ends = axis_;
  return graph.add(Axis{}, {centres, graph.add_sites(ends)});
}

void SharedParser::read(const std::string &key)
{
  if (key == "sites")
    source_ = in_.compute_id(key);
  else if (key == "neighbors")
    neighbors_ = in_.compute_id(key);
  else if (key == "reduce")
    reduction = parse_reduction(in_);
  else if (key == "precision")
    mixed_ = in_.choice(key, {"double", "mixed"}) == 1;
  else if (key == "path")
    path_ = static_cast<Path>(in_.choice(key, {"auto", "tiles", "points"}));
  else if (key == "device")
    device_ = parse_device(in_);
  else if (key == "nmax")
    throw Failure("'nmax' must come once, right after 'reduce lessthan' or 'morethan' N0 N M");
  else if (!sites.read_for_neighbors(key) && !weights_.read(key))
    throw Failure("unknown keyword '" + key + "'");
}

bool SharedParser::needs_other_nodes() const
{
  return weights_.has_any() || in_.saw("origin") || in_.saw("outside") || in_.saw("apply") ||
         in_.saw("sites") || in_.saw("neighbors");
}

void SharedParser::check_source() const
{
  const std::string since = "the sites are those of c_" + source_ + ", so ";
  if (sites.side[0].group != "all")
    throw Failure(since + "the group must be all, not '" + sites.side[0].group + "'");
  for (const std::string key : {"ids1", "exclude"})
    if (in_.saw(key)) throw Failure(since + "'" + key + "' belongs there");
  if (sites.is_centred(0)) throw Failure(since + "a 'center' of group1 belongs there");
}

int SharedParser::add_sites(const std::string &source)
{
  if (!source.empty() && !source_.empty())
    throw Failure("the sites are those of c_" + source + ", so 'sites' can't be given");
  if (!source.empty()) source_ = source;
  if (!source_.empty()) check_source();
  for (const char *other : {"group", "ids2", "point"}) in_.forbid_together("neighbors", other);
  weights_.finish(sites);
  sites.settle_neighbors();
  sides_ = sites.finish(sites.has_second());
  if (!sides_.pairing.periodic) throw Failure("order parameters and weights can't have 'pbc no'");
  sites_ = source_.empty() ? graph.add_sites(sides_.side[0], sides_.excludes_molecules)
                           : add_source(source_);
  return sites_;
}

int SharedParser::add_neighbors()
{
  if (!neighbors_.empty()) return weigh_neighbors(add_source(neighbors_));
  if (!sites.has_second()) return weigh_neighbors(sites_);
  return weigh_neighbors(graph.add_sites(sides_.side[1], graph.traits(sites_).excludes_molecules));
}

int SharedParser::add_neighbors(const std::string &group)
{
  SitePart atoms;
  atoms.group = group;
  return weigh_neighbors(graph.add_sites({atoms}, graph.traits(sites_).excludes_molecules));
}

int SharedParser::weigh_neighbors(int node)
{
  return weights_.are_for_neighbors() ? weights_.add_to(graph, node, find_) : node;
}

int SharedParser::weigh_sites(int node)
{
  return weights_.are_for_sites() ? weights_.add_to(graph, node, find_) : node;
}

Colvar SharedParser::colvar_of(int node) const { return with_settings({graph.up_to(node)}); }

Colvar SharedParser::with_settings(Colvar made) const
{
  made.reduction = reduction;
  made.mixed = mixed_;
  made.path = path_;
  made.device = device_;
  return made;
}

} // namespace gpucoord
