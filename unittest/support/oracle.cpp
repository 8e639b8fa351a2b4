#include "support/oracle.h"

#include "support/oracle_parts.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <numeric>
#include <set>
#include <sstream>

namespace oracle {
namespace {

double length2(const Triple &d) { return d[0] * d[0] + d[1] * d[1] + d[2] * d[2]; }

Triple moved(Triple d, const Triple &step, double times)
{
  for (int k = 0; k < 3; ++k) d[k] += times * step[k];
  return d;
}

// The cell matrix is triangular, so z depends on one image index, y on two and x on all. That
// bounds an exhaustive search by the best length so far.
void search_images(const System &s, int axis, const Triple &d, double fixed2, Triple &best)
{
  if (axis < 0) {
    if (length2(d) < length2(best)) best = d;
    return;
  }
  const double centre = s.periodic[axis] ? -std::rint(d[axis] / s.edge[axis][axis]) : 0;
  for (const int direction : {1, -1}) {
    for (int step = direction > 0 ? 0 : 1; s.periodic[axis] || step == 0; ++step) {
      const Triple image = moved(d, s.edge[axis], centre + direction * step);
      const double so_far = fixed2 + image[axis] * image[axis];
      if (!(so_far < length2(best))) break;
      search_images(s, axis - 1, image, so_far, best);
    }
  }
}

// In the order of the list, or else of their IDs.
std::vector<int> members_of(const System &s, const std::string &group, const std::string &ids)
{
  std::map<std::int64_t, int> by_id;
  for (int i = 0; i < static_cast<int>(s.atoms.size()); ++i)
    if (!ids.empty() || (s.atoms[i].mask & s.group_bit.at(group)) != 0) by_id[s.atoms[i].id] = i;
  std::vector<int> members;
  if (ids.empty())
    for (const auto &entry : by_id) members.push_back(entry.second);
  std::istringstream items(ids);
  for (std::string item; std::getline(items, item, ',');) {
    const auto after = [&](char mark, long otherwise) {
      const std::size_t at = item.find(mark);
      return at == std::string::npos ? otherwise : std::stol(item.substr(at + 1));
    };
    const long first = std::stol(item);
    for (long id = first; id <= after('-', first); id += after(':', 1))
      members.push_back(by_id.at(id));
  }
  return members;
}

Site atom_site(const System &s, int i)
{
  return {{s.atoms[i].x[0], s.atoms[i].x[1], s.atoms[i].x[2]}, i, {{i, 1.0}}};
}

Site centre_of(const System &s, const Definition &d, const std::vector<int> &members)
{
  Site middle;
  Site previous;
  double total = 0;
  for (const int i : members) {
    const double mass = d.word("weight") == "equal" ? 1 : s.atoms[i].mass;
    Site whole = atom_site(s, i);
    if (d.word("whole") != "chain") {
      for (int k = 0; k < 3; ++k)
        for (int e = 0; e < 3; ++e) whole.x[k] += s.atoms[i].image[e] * s.edge[e][k];
    } else if (total > 0) {
      const Triple link = separation(s, whole, previous);
      for (int k = 0; k < 3; ++k) whole.x[k] = previous.x[k] + link[k];
    }
    previous = whole;
    middle.shares.emplace_back(i, mass);
    total += mass;
    for (int k = 0; k < 3; ++k) middle.x[k] += mass * whole.x[k];
  }
  for (Real &x : middle.x) x /= total;
  for (auto &share : middle.shares) share.second /= total;
  return middle;
}

void add_gradient(Answer &answer, const Site &a, const Site &b, const Triple &d, const Triple &g)
{
  for (const auto &[atom, share] : a.shares)
    answer.gradient[atom] = moved(answer.gradient[atom], g, share);
  for (const auto &[atom, share] : b.shares)
    answer.gradient[atom] = moved(answer.gradient[atom], g, -share);
  constexpr int row[6] = {0, 1, 2, 0, 0, 1};
  constexpr int column[6] = {0, 1, 2, 1, 2, 2};
  for (int k = 0; k < 6; ++k) answer.virial[k] += d[row[k]] * g[column[k]];
  answer.virial_magnitude += std::sqrt(length2(d) * length2(g));
}

// The weight of a kernel round n that lies between the bounds.
Dual between(const Definition &d, Dual n)
{
  const auto weight_below = [&](Dual u) -> Dual {
    if (!d.has("triangular"))
      return {std::erf(u.v / std::sqrt(Real{2})) / 2,
              u.d * std::exp(-u.v * u.v / 2) / std::sqrt(2 * std::acos(Real{-1}))};
    if (std::abs(u.v) >= 1) return u.v > 0 ? 0.5 : -0.5;
    return u - u * u * (u.v > 0 ? 0.5 : -0.5);
  };
  const double width = d.number("reduce", 0, 4);
  return weight_below((d.number("reduce", 0, 3) - n) / width) -
         weight_below((d.number("reduce", 0, 2) - n) / width);
}

// lowest, highest and min. Sets the slopes, and returns the value.
Real extremum(const std::string &kind, Real beta, const std::vector<Real> &n,
              std::vector<Real> &slope)
{
  const Real extreme = kind == "highest" ? *std::max_element(n.begin(), n.end())
                                         : *std::min_element(n.begin(), n.end());
  const bool smooth = kind == "min" && extreme != 0;
  for (std::size_t i = 0; i < n.size(); ++i)
    slope[i] = smooth ? std::exp(beta / n[i] - beta / extreme)
                      : static_cast<Real>(std::abs(n[i] - extreme) <= 1e-10 * std::abs(extreme));
  const Real sum = std::accumulate(slope.begin(), slope.end(), Real{0});
  const Real value = smooth ? beta / (beta / extreme + std::log(sum)) : extreme;
  for (std::size_t i = 0; i < n.size(); ++i)
    slope[i] *= (smooth ? value / n[i] * value / n[i] : 1) / sum;
  return value;
}

// Sets the value, and returns its derivative by each n.
std::vector<Real> reduce(const Definition &d, const std::vector<Real> &n, double pair_share,
                         Answer &answer)
{
  const std::string kind = d.word("reduce");
  const auto count = static_cast<Real>(n.size());
  const Real mean = std::accumulate(n.begin(), n.end(), Real{0}) / count;
  const std::set<std::string> bare = {"", "sum", "mean", "lowest", "highest"};
  const Real parameter = bare.count(kind) != 0 || !d.braced.empty() ? 0 : d.number("reduce", 0, 2);
  const SwitchingFunction threshold(Definition("a threshold" + d.braced));
  std::vector<Real> slope;
  Real value = 0;
  Real magnitude = 0;
  for (const Real n_i : n) {
    const Dual own(n_i, 1);
    Dual term = own * (kind == "mean" ? 1 / count : pair_share);
    if (kind == "moment") term = pow(own - mean, parameter) / count;
    if (kind == "between" || kind == "lessthan" || kind == "morethan")
      term = smooth_count(d, threshold, n_i);
    value += term.v;
    magnitude += std::abs(term.v);
    slope.push_back(term.d);
  }
  if (kind == "moment") {
    const Real through_mean = std::accumulate(slope.begin(), slope.end(), Real{0}) / count;
    for (Real &s : slope) s -= through_mean;
  }
  if (kind == "softmax" || kind == "softmin") {
    const Real width = kind == "softmax" ? parameter : -parameter;
    const Real extreme = kind == "softmax" ? *std::max_element(n.begin(), n.end())
                                           : *std::min_element(n.begin(), n.end());
    Real sum = 0;
    for (const Real n_i : n) sum += std::exp((n_i - extreme) / width);
    for (std::size_t i = 0; i < n.size(); ++i) slope[i] = std::exp((n[i] - extreme) / width) / sum;
    value = extreme + width * std::log(sum);
    magnitude = std::abs(extreme) + std::abs(width * std::log(sum));
  }
  if (kind == "lowest" || kind == "highest" || kind == "min") {
    value = extremum(kind, parameter, n, slope);
    magnitude = std::abs(value) + 1e-200; // The package's min of zeros is not quite zero.
  }
  answer.value = static_cast<double>(value);
  answer.magnitude = static_cast<double>(magnitude);
  return slope;
}

std::set<std::pair<std::int64_t, std::int64_t>> read_pairs(const std::string &file)
{
  std::set<std::pair<std::int64_t, std::int64_t>> pairs;
  std::ifstream text(file);
  for (std::int64_t a = 0, b = 0; text >> a >> b;) pairs.insert({{a, b}, {b, a}});
  return pairs;
}

void coordination(const System &s, const Definition &d, Answer &answer)
{
  const std::string centre = d.word("center");
  const bool has_group = d.has("group") || d.has("ids2");
  const std::vector<Site> first =
      sites_of(s, d, d.words[0], d.word("ids1"), centre == "group1" || centre == "both");
  std::vector<Site> second = first;
  if (has_group)
    second =
        sites_of(s, d, d.word("group"), d.word("ids2"), centre == "group2" || centre == "both");
  if (d.has("point"))
    second = {
        {{d.number("point", 0, 1), d.number("point", 0, 2), d.number("point", 0, 3)}, -1, {}}};
  const bool by_file = d.has("pairs");
  const auto listed = read_pairs(d.word("pairs"));
  const bool exclude = d.word("exclude") == "molecule";
  const bool images = d.word("pbc") != "no";
  const auto left_out = [&](const Site &a, const Site &b) {
    if (a.atom < 0 || b.atom < 0) return !a.molecule_of.empty() && a.molecule_of == b.molecule_of;
    const Atom &i = s.atoms[a.atom];
    const Atom &j = s.atoms[b.atom];
    return a.atom == b.atom || (exclude && i.molecule != 0 && i.molecule == j.molecule) ||
           (by_file && listed.count({i.id, j.id}) == 0);
  };

  struct Pair {
    std::size_t i, j;
    Triple d, g;
  };
  const SwitchingFunction function(d);
  std::vector<Pair> pairs;
  std::vector<Real> n(first.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    for (std::size_t j = 0; j < second.size(); ++j) {
      if (left_out(first[i], second[j])) continue;
      Pair pair{i, j, separation(s, first[i], second[j], images), {}};
      for (int k = 0; k < 3; ++k) pair.g[k] = pair.d[k] / function.scale[k];
      const double r = std::sqrt(length2(pair.g));
      const Dual term = function.at(r);
      answer.at_cutoff = std::max(answer.at_cutoff, function.jump_at(r));
      n[i] += term.v;
      if (r == 0 || term.d == 0) continue;
      for (int k = 0; k < 3; ++k)
        pair.g[k] *= static_cast<double>(term.d) / (r * function.scale[k]);
      pairs.push_back(pair);
    }
    if (first[i].atom >= 0) answer.counts[first[i].atom] += static_cast<double>(n[i]);
  }

  const std::vector<Real> slope = reduce(d, n, has_group || d.has("point") ? 1 : 0.5, answer);
  for (const Pair &pair : pairs)
    add_gradient(answer, first[pair.i], second[pair.j], pair.d,
                 moved({}, pair.g, static_cast<double>(slope[pair.i])));
}

void pair_distances(const System &s, const Definition &d, Answer &answer)
{
  const bool one_group = d.words[2] == "NULL";
  const std::vector<Site> first = sites_of(s, d, d.words[0], d.word("ids1"), false);
  const std::vector<Site> second =
      one_group ? first : sites_of(s, d, d.words[2], d.word("ids2"), false);
  const bool images = d.word("pbc") != "no";
  const auto for_each_pair = [&](const auto &use) {
    for (std::size_t i = 0; i < first.size(); ++i)
      for (std::size_t j = one_group ? i : 0; j < second.size(); ++j)
        if (first[i].atom != second[j].atom)
          use(first[i], second[j], separation(s, first[i], second[j], images));
  };
  std::vector<Real> r;
  for_each_pair([&](const Site &, const Site &, const Triple &apart) {
    r.push_back(std::sqrt(length2(apart)));
  });
  const std::vector<Real> slope = reduce(d, r, 1, answer);
  std::size_t k = 0;
  for_each_pair([&](const Site &a, const Site &b, const Triple &apart) {
    add_gradient(answer, a, b, apart,
                 moved({}, apart, r[k] > 0 ? static_cast<double>(slope[k] / r[k]) : 0));
    ++k;
  });
}

void distance(const System &s, const Definition &d, Answer &answer)
{
  if (d.has("reduce")) return pair_distances(s, d, answer);
  const Site from = sites_of(s, d, d.words[0], d.word("ids1"), true).front();
  const Site to = sites_of(s, d, d.words[2], d.word("ids2"), true).front();
  const Triple apart = separation(s, to, from, d.word("pbc") != "no");
  answer.value = answer.magnitude = std::sqrt(length2(apart));
  Triple g = moved({}, apart, answer.value > 0 ? 1 / answer.value : 0);
  if (d.has("component")) {
    const int axis = d.word("component")[0] - 'x';
    answer.value = apart[axis];
    g = {};
    g[axis] = 1;
  }
  add_gradient(answer, to, from, apart, g);
}

} // namespace

Triple separation(const System &s, const Site &a, const Site &b, bool images)
{
  Triple d{};
  for (int k = 0; k < 3; ++k) d[k] = static_cast<double>(a.x[k] - b.x[k]);
  Triple best = d;
  if (images) search_images(s, 2, d, 0, best);
  return best;
}

std::vector<Site> sites_of(const System &s, const Definition &d, const std::string &group,
                           const std::string &ids, bool centre)
{
  const std::vector<int> members = members_of(s, group, ids);
  if (centre && !d.has("per")) return {centre_of(s, d, members)};
  std::vector<Site> sites;
  std::map<std::int64_t, std::vector<int>> molecules;
  for (const int i : members) {
    if (centre)
      molecules[s.atoms[i].molecule].push_back(i);
    else
      sites.push_back(atom_site(s, i));
  }
  for (const auto &[molecule, atoms] : molecules) {
    sites.push_back(centre_of(s, d, atoms));
    sites.back().molecule_of = (ids.empty() ? group : ids) + " " + std::to_string(molecule);
  }
  return sites;
}

Dual smooth_count(const Definition &d, const SwitchingFunction &braced, Real n)
{
  const std::string kind = d.word("reduce");
  if (kind == "between") return between(d, {n, 1});
  if (!d.braced.empty()) return kind == "lessthan" ? braced.at(n) : 1 - braced.at(n);
  const auto q = [&](Dual at) {
    return rational(at / d.number("reduce", 0, 2), std::stoi(d.word("reduce", 3)),
                    std::stoi(d.word("reduce", 4)));
  };
  const Real floor = d.has("nmax") ? q(d.number("nmax", 0)).v : 0;
  const Dual below = n < d.number("nmax", INFINITY) ? (q({n, 1}) - floor) / (1 - floor) : 0;
  return kind == "lessthan" ? below : 1 - below;
}

std::vector<std::string> split(const std::string &text)
{
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Answer evaluate(const System &system, const std::string &definition)
{
  const Definition d(definition);
  Answer answer;
  answer.gradient.resize(system.atoms.size());
  answer.counts.resize(system.atoms.size());
  (d.words[1] == "gpucoord" ? coordination : distance)(system, d, answer);
  return answer;
}

} // namespace oracle
