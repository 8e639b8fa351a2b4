#include "support/order_oracle.h"

#include "support/expressions.h"
#include "support/random_cases.h"
#include "support/structure_oracle.h"

#include <complex>
#include <fstream>
#include <functional>
#include <numeric>
#include <sstream>

namespace oracle {
namespace {

using Vector = std::array<Real, 3>;
using Complex = std::complex<Real>;
using Harmonic = std::vector<Complex>; // By m, from -l to l.

const Real pi = std::acos(Real{-1});
constexpr Real least_weight = 0x1p-52;

Real length(const Vector &d) { return std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]); }

// Y_lm times sqrt(4 pi / (2l + 1)), by the textbook's recurrence in l.
Harmonic spherical_harmonics(int l, const Vector &d)
{
  const Real cosine = d[2] / length(d);
  const Real sine = std::hypot(d[0], d[1]) / length(d);
  const Complex turn = std::polar(Real{1}, std::atan2(d[1], d[0]));
  Harmonic y(2 * l + 1);
  Real diagonal = 1;
  Complex phase = 1;
  for (int m = 0; m <= l; ++m) {
    Real before = 0;
    Real legendre = diagonal;
    for (int k = m + 1; k <= l; ++k)
      before = std::exchange(legendre,
                             ((2 * k - 1) * cosine * legendre - (k + m - 1) * before) / (k - m));
    Real factorials = 1;
    for (int k = l - m + 1; k <= l + m; ++k) factorials *= k;
    y[l + m] = phase * (legendre / std::sqrt(factorials));
    y[l - m] = std::conj(y[l + m]) * Real(m % 2 == 0 ? 1 : -1);
    diagonal *= -(2 * m + 1) * sine;
    phase *= turn;
  }
  return y;
}

Real inner(const Harmonic &a, const Harmonic &b)
{
  Real sum = 0;
  for (std::size_t m = 0; m < a.size(); ++m) sum += (a[m] * std::conj(b[m])).real();
  return sum;
}

Real length(const Harmonic &q) { return std::sqrt(inner(q, q)); }

void add(Harmonic &sum, const Harmonic &term, Real factor)
{
  sum.resize(term.size());
  for (std::size_t m = 0; m < term.size(); ++m) sum[m] += term[m] * factor;
}

Real quotient(Real sum, Real count) { return count > least_weight ? sum / count : 0; }

// The averages of x^4 y^4 and x^4 y^4 z^4 over the sphere are 1/105 and 1/5005.
Real cubic_harmonic(Vector d, Real alpha, const Vector &degrees)
{
  for (int k = 0; k < 3; ++k) {
    const int a = k == 1 ? 1 : 0;
    const Complex turned = Complex(d[a], d[a + 1]) * std::polar(Real{1}, -degrees[k] * pi / 180);
    d[a] = turned.real();
    d[a + 1] = turned.imag();
  }
  const Real r = length(d);
  for (Real &x : d) x = x * x * x * x / (r * r * r * r);
  const Real isotropic = Real{3} / 105 - alpha / 5005;
  return (d[0] * d[1] + d[1] * d[2] + d[2] * d[0] - alpha * d[0] * d[1] * d[2] - isotropic) /
         (Real{1} / 16 - isotropic);
}

struct NamedPoint {
  Vector x;
  std::string name;
};
using Environment = std::vector<NamedPoint>;

// Of sc, bcc or fcc, in units of half the cell.
Environment cubic_environment(const std::string &lattice, Real a)
{
  Environment points;
  for (int k = 0; k < 125; ++k) {
    const int at[3] = {k % 5 - 2, k / 5 % 5 - 2, k / 25 - 2};
    const int square = at[0] * at[0] + at[1] * at[1] + at[2] * at[2];
    if (lattice == "fcc" ? square == 2 : square == 4 || (lattice == "bcc" && square == 3))
      points.push_back({{at[0] * a / 2, at[1] * a / 2, at[2] * a / 2}, ""});
  }
  return points;
}

std::vector<Environment> environments_of(const Definition &d)
{
  if (d.has("lattice")) return {cubic_environment(d.word("lattice"), d.number("lattice", 0, 2))};
  std::vector<Environment> all;
  for (int k = 0; k < d.number("files", 0); ++k) {
    all.emplace_back();
    std::ifstream file(d.word("files", 2 + k));
    for (std::string line; std::getline(file, line);) {
      const std::vector<std::string> field = split(line);
      if (field.at(0) == "ATOM")
        all.back().push_back({{std::stod(field[5]), std::stod(field[6]), std::stod(field[7])},
                              d.has("names") ? field[2] : ""});
    }
  }
  return all;
}

// lessthan, morethan or between, with its parameters.
class Count {
public:
  explicit Count(const std::string &words)
      : definition_("a count reduce " + words),
        braced_(Definition("a threshold" + definition_.braced))
  {
  }
  Real operator()(Real n) const { return smooth_count(definition_, braced_, n).v; }

private:
  Definition definition_;
  SwitchingFunction braced_;
};

// Takes a keyword out of a line, with `fixed` words and then any numbers and braces after it.
std::string take_clause(std::string &line, const std::string &key, int fixed)
{
  std::string clause;
  std::string rest;
  bool within = false;
  bool braced = false;
  for (const std::string &word : split(line)) {
    braced = braced || word == "{";
    const bool goes_on = braced || word.find_first_not_of("+-.0123456789e") == std::string::npos ||
                         word == "nmax" || word == "triangular";
    within = within && (fixed-- > 0 || goes_on);
    if (word == key)
      within = true;
    else
      (within ? clause : rest) += " " + word;
    braced = braced && word != "}";
  }
  line = rest;
  return clause;
}

struct Entry {
  Site site;
  Real value = 1;
  Real weight = 1;
  Harmonic vector{};
};

struct Quantity {
  std::vector<Entry> entries;
  bool exclude = false;
};

struct Total {
  Real value = 0;
  Real magnitude = 0;
};

Total extremum(const std::string &kind, Real parameter, const std::vector<Entry> &present)
{
  const auto level = [&](const Entry &entry) {
    if (kind == "min") return parameter / entry.value;
    if (kind == "lowest" || kind == "highest") return entry.value * (kind == "lowest" ? -1 : 1);
    return entry.value / (kind == "softmax" ? parameter : -parameter);
  };
  Real peak = level(present.front());
  for (const Entry &entry : present) peak = std::max(peak, level(entry));
  if (kind == "lowest" || kind == "highest")
    return {kind == "lowest" ? -peak : peak, std::abs(peak)};
  Real sum = 0;
  for (const Entry &entry : present) sum += entry.weight * std::exp(level(entry) - peak);
  const Real log = peak + std::log(sum);
  if (kind == "min") return {parameter / log, std::abs(parameter / log)};
  return {(kind == "softmax" ? parameter : -parameter) * log,
          parameter * (std::abs(peak) + std::abs(std::log(sum)))};
}

Total reduce(const std::string &clause, const Quantity &quantity)
{
  std::vector<Entry> present;
  Real weight = 0;
  Real sum = 0;
  for (const Entry &entry : quantity.entries) {
    if (entry.weight < least_weight) continue;
    present.push_back(entry);
    weight += entry.weight;
    sum += entry.weight * entry.value;
  }
  if (present.empty()) return {};
  const std::vector<std::string> words = split(clause);
  const std::string &kind = words[0];
  std::function<Real(Real)> term;
  if (kind == "sum") term = [](Real n) { return n; };
  if (kind == "mean") term = [&](Real n) { return n / weight; };
  if (kind == "moment")
    term = [&](Real n) { return std::pow(n - sum / weight, std::stoi(words[1])) / weight; };
  if (kind == "lessthan" || kind == "morethan" || kind == "between") term = Count(clause);
  if (!term) return extremum(kind, words.size() > 1 ? std::stod(words[1]) : 0, present);
  Total total;
  for (const Entry &entry : present) {
    total.value += entry.weight * term(entry.value);
    total.magnitude += std::abs(entry.weight * term(entry.value));
  }
  return total;
}

// Runs a script on the system, moved by `step` along a probe.
class Interpreter {
public:
  Interpreter(const System &system, const Probe &probe, Real step)
      : system_(system), probe_(probe), step_(step)
  {
  }

  void run(std::string line);

  Quantity last;
  Total total;

private:
  struct Bond {
    const Entry *neighbor;
    Vector d;
    Real share;
  };

  // The keywords that have numbers, braces or other keywords among their values.
  struct Clauses {
    std::string filter, sphere, reduction, slab[3], origin_point, target, enough;
  };

  [[nodiscard]] Vector apart(const Site &from, const Site &to) const;
  [[nodiscard]] std::vector<Bond> bonds_of(const Site &site, const Quantity &neighbors,
                                           const SwitchingFunction &function) const;
  [[nodiscard]] Quantity atoms_or_centres(const Definition &d, const std::string &group,
                                          const std::string &ids, bool centred) const;
  [[nodiscard]] Quantity sites(const Definition &d) const;
  [[nodiscard]] Quantity neighbors(const Definition &d, const Quantity &own) const;
  [[nodiscard]] Quantity weighed(const Definition &d, Quantity quantity, bool as_sites) const;
  [[nodiscard]] Quantity cluster(const Definition &d, Quantity all) const;
  [[nodiscard]] Quantity similarity(const Definition &d, Quantity own) const;
  [[nodiscard]] Quantity bond_sums(const Definition &d, Quantity own) const;
  [[nodiscard]] Quantity expression(const Definition &d) const;
  [[nodiscard]] Quantity entropy(const Definition &d) const;
  [[nodiscard]] Quantity structure_factor(const Definition &d) const;
  [[nodiscard]] Quantity crystallinity(const Definition &d) const;
  void name_values(const Definition &d, const Site &site, const char *suffix,
                   Variables &variables) const;
  [[nodiscard]] Vector axis_of(const Definition &d, const Site &centre) const;
  [[nodiscard]] const Quantity &compute(const std::string &word) const
  {
    return computes_.at(word.substr(2));
  }

  const System &system_;
  const Probe &probe_;
  Real step_;
  Clauses clauses_;
  std::map<std::string, Quantity> computes_;
};

Vector Interpreter::apart(const Site &from, const Site &to) const
{
  const Triple rest = separation(system_, to, from);
  Vector change{};
  for (int k = 0; k < 3 && !probe_.shift.empty(); ++k) {
    for (const auto &[atom, share] : to.shares) change[k] += share * probe_.shift[atom][k];
    for (const auto &[atom, share] : from.shares) change[k] -= share * probe_.shift[atom][k];
  }
  constexpr int row[6] = {0, 1, 2, 0, 0, 1};
  constexpr int column[6] = {0, 1, 2, 1, 2, 2};
  for (int k = 0; k < 6; ++k) change[column[k]] += probe_.strain[k] * rest[row[k]];
  return {rest[0] + step_ * change[0], rest[1] + step_ * change[1], rest[2] + step_ * change[2]};
}

std::vector<Interpreter::Bond> Interpreter::bonds_of(const Site &site, const Quantity &neighbors,
                                                     const SwitchingFunction &function) const
{
  std::vector<Bond> bonds;
  for (const Entry &entry : neighbors.entries) {
    const Site &other = entry.site;
    if (site.atom >= 0 && other.atom >= 0) {
      const std::int64_t molecule = system_.atoms[site.atom].molecule;
      if (site.atom == other.atom ||
          (neighbors.exclude && molecule != 0 && molecule == system_.atoms[other.atom].molecule))
        continue;
    }
    if (!site.molecule_of.empty() && site.molecule_of == other.molecule_of) continue;
    const Vector d = apart(site, other);
    const Triple &scale = function.scale;
    const Real s = function.at(length(Vector{d[0] / scale[0], d[1] / scale[1], d[2] / scale[2]})).v;
    if (s != 0) bonds.push_back({&entry, d, s * entry.weight});
  }
  return bonds;
}

Quantity Interpreter::atoms_or_centres(const Definition &d, const std::string &group,
                                       const std::string &ids, bool centred) const
{
  Quantity quantity;
  for (const Site &site : sites_of(system_, d, group, ids, centred))
    quantity.entries.push_back({site});
  return quantity;
}

Quantity Interpreter::sites(const Definition &d) const
{
  if (d.words[1] == "gpucoord/local") return compute(d.words[3]);
  if (d.words[1] == "gpucoord/map" && d.words[0] == "all" && !d.has("sites"))
    return compute(d.word("with", 2));
  for (const char *key : {"of", "sites"})
    if (d.word(key).rfind("c_", 0) == 0) return compute(d.word(key));
  const std::string centre = d.word("center");
  Quantity own =
      atoms_or_centres(d, d.words[0], d.word("ids1"), centre == "group1" || centre == "both");
  own.exclude = d.word("exclude") == "molecule";
  return own;
}

Quantity Interpreter::neighbors(const Definition &d, const Quantity &own) const
{
  Quantity others = own;
  const std::string centre = d.word("center");
  if (d.has("group") || d.has("ids2"))
    others = atoms_or_centres(d, d.word("group"), d.word("ids2"),
                              centre == "group2" || centre == "both");
  if (d.has("neighbors")) others = compute(d.word("neighbors"));
  others.exclude = own.exclude;
  return weighed(d, others, false);
}

Quantity Interpreter::weighed(const Definition &d, Quantity quantity, bool as_sites) const
{
  const std::string target = clauses_.target.empty() ? "sites" : split(clauses_.target)[0];
  if (target == (as_sites ? "neighbors" : "sites")) return quantity;
  if (!clauses_.filter.empty()) {
    const std::string judge = split(clauses_.filter)[0];
    const Count count(clauses_.filter.substr(judge.size() + 1));
    for (std::size_t i = 0; i < quantity.entries.size(); ++i)
      quantity.entries[i].weight *= count(compute(judge).entries.at(i).value);
  }
  Site origin;
  if (!clauses_.origin_point.empty()) {
    std::istringstream(clauses_.origin_point) >> origin.x[0] >> origin.x[1] >> origin.x[2];
  } else if (d.has("origin")) {
    const bool is_one_atom = d.word("origin").find_first_of(",-") == std::string::npos;
    origin = sites_of(system_, d, "all", d.word("origin"), !is_one_atom).front();
  } else {
    return quantity;
  }
  std::map<int, Count> bounds; // By axis, and then on the distance.
  for (int k = 0; k < 3; ++k)
    if (!clauses_.slab[k].empty()) bounds.emplace(k, Count("between" + clauses_.slab[k]));
  if (!clauses_.sphere.empty()) bounds.emplace(3, Count("lessthan" + clauses_.sphere));
  for (Entry &entry : quantity.entries) {
    const Vector at = apart(origin, entry.site);
    Real inside = 1;
    for (const auto &[k, count] : bounds) inside *= count(k < 3 ? at[k] : length(at));
    entry.weight *= d.word("outside") == "yes" ? 1 - inside : inside;
  }
  return quantity;
}

Quantity Interpreter::cluster(const Definition &d, Quantity all) const
{
  const SwitchingFunction link(Definition("a link switch step cutoff " + d.word("cutoff")));
  std::vector<char> seen(all.entries.size());
  std::vector<std::vector<std::size_t>> clusters;
  const auto claim = [&](std::size_t i) {
    return all.entries[i].weight >= least_weight && std::exchange(seen[i], 1) == 0;
  };
  for (std::size_t first = 0; first < seen.size(); ++first) {
    if (!claim(first)) continue;
    std::vector<std::size_t> members = {first};
    for (std::size_t k = 0; k < members.size(); ++k)
      for (const Bond &bond : bonds_of(all.entries[members[k]].site, all, link))
        if (claim(bond.neighbor - all.entries.data()))
          members.push_back(bond.neighbor - all.entries.data());
    clusters.push_back(members);
  }
  std::sort(clusters.begin(), clusters.end(), [](const auto &a, const auto &b) {
    return std::pair(a.size(), a.front()) > std::pair(b.size(), b.front());
  });
  const auto rank = static_cast<std::size_t>(d.number("rank", 1));
  clusters.resize(std::max(clusters.size(), rank));
  Quantity kept = all;
  for (Entry &entry : kept.entries) entry.weight = 0;
  for (const std::size_t i : clusters[rank - 1]) {
    kept.entries[i].weight =
        d.has("of") || d.word("count") == "weights" ? all.entries[i].weight : 1;
    if (!d.has("of")) kept.entries[i].value = 1;
  }
  return kept;
}

Quantity Interpreter::similarity(const Definition &d, Quantity own) const
{
  const std::vector<Environment> environments = environments_of(d);
  const Real sigma = d.number("sigma", 0);
  Real furthest = 0;
  for (const Environment &points : environments)
    for (const NamedPoint &point : points) furthest = std::max(furthest, length(point.x));
  std::ostringstream fallback;
  fallback.precision(20);
  fallback << "a default switch cubic d0 " << furthest + 3 * sigma << " cutoff "
           << furthest + 4 * sigma;
  const SwitchingFunction function(d.has("switch") || d.has("r0") ? d : Definition(fallback.str()));

  std::map<std::string, Quantity> by_name;
  for (int k = 0; k < d.number("names", 0); ++k) {
    Quantity atoms = atoms_or_centres(d, d.word("names", 3 + 2 * k), "", false);
    atoms.exclude = own.exclude;
    by_name[d.word("names", 2 + 2 * k)] = weighed(d, atoms, false);
  }
  if (by_name.empty()) by_name[""] = neighbors(d, own);

  const Real sharpness = d.number("sharpness", 100);
  for (Entry &entry : own.entries) {
    std::vector<Real> overlap(environments.size());
    for (const auto &[name, others] : by_name) {
      for (const Bond &bond : bonds_of(entry.site, others, function)) {
        for (std::size_t k = 0; k < environments.size(); ++k) {
          for (const auto &[x, wanted] : environments[k]) {
            const Real miss = length(Vector{bond.d[0] - x[0], bond.d[1] - x[1], bond.d[2] - x[2]});
            if (wanted == name)
              overlap[k] += bond.share * std::exp(-miss * miss / (4 * sigma * sigma)) /
                            static_cast<Real>(environments[k].size());
          }
        }
      }
    }
    Real sum = 0;
    for (const Real one : overlap) sum += std::exp(sharpness * one);
    entry.value = overlap.size() == 1 ? overlap[0] : std::log(sum) / sharpness;
    entry.vector.clear();
  }
  return own;
}

Quantity Interpreter::bond_sums(const Definition &d, Quantity own) const
{
  const std::string &style = d.words[1];
  const std::string operation = style == "gpucoord/local" ? d.words[2] : "";
  const SwitchingFunction function(d);
  const Quantity others = neighbors(d, own);
  const auto degree = static_cast<int>(d.number("degree", 6));
  const Vector angles = {d.number("angles", 0, 1), d.number("angles", 0, 2),
                         d.number("angles", 0, 3)};
  const Real alpha = d.number("alpha", 3);
  for (Entry &entry : own.entries) {
    Real count = operation == "average" ? 1 : 0;
    Real sum = count * entry.value;
    Harmonic vector = operation == "average" ? entry.vector : Harmonic{};
    if (style == "gpucoord/steinhardt") vector.resize(2 * degree + 1);
    for (const Bond &bond : bonds_of(entry.site, others, function)) {
      const Entry &other = *bond.neighbor;
      count += bond.share;
      if (style == "gpucoord/steinhardt")
        add(vector, spherical_harmonics(degree, bond.d), bond.share);
      if (style == "gpucoord/fccubic") sum += bond.share * cubic_harmonic(bond.d, alpha, angles);
      if (operation == "average") {
        add(vector, other.vector, bond.share);
        sum += bond.share * other.value;
      }
      if (operation == "dot" && std::min(length(entry.vector), length(other.vector)) > 1e-12)
        sum += bond.share * inner(entry.vector, other.vector) /
               (length(entry.vector) * length(other.vector));
    }
    entry.vector.clear();
    add(entry.vector, vector, quotient(1, count));
    entry.value = style == "gpucoord" ? count
                  : vector.empty()    ? quotient(sum, count)
                                      : length(entry.vector);
  }
  return own;
}

// A compute that lacks the site gives it no variable.
void Interpreter::name_values(const Definition &d, const Site &site, const char *suffix,
                              Variables &variables) const
{
  for (auto word = std::find(d.words.begin(), d.words.end(), "with"); word != d.words.end();
       ++word) {
    if (word->rfind("c_", 0) != 0) continue;
    for (const Entry &entry : compute(*word).entries)
      if (entry.site.shares == site.shares) variables[word[-1] + suffix] = entry.value;
  }
}

Vector Interpreter::axis_of(const Definition &d, const Site &centre) const
{
  std::vector<std::int64_t> ids;
  ids.reserve(centre.shares.size());
  for (const auto &[atom, share] : centre.shares) ids.push_back(system_.atoms[atom].id);
  std::sort(ids.begin(), ids.end());
  const auto end = [&](int k) {
    return sites_of(system_, d, "all", std::to_string(ids.at(std::stoi(d.word("axis", k)) - 1)),
                    false)
        .front();
  };
  Vector axis = apart(end(1), end(2));
  const Real size = length(axis);
  for (Real &component : axis) component /= size;
  return axis;
}

Quantity Interpreter::expression(const Definition &d) const
{
  Quantity own = sites(d);
  const Quantity others = neighbors(d, own);
  for (Entry &entry : own.entries) {
    Variables variables;
    entry.vector.clear();
    if (d.words[1] == "gpucoord/map") {
      name_values(d, entry.site, "", variables);
      entry.value = evaluate_expression(d.words[2], variables);
      continue;
    }
    entry.value = 0;
    name_values(d, entry.site, "i", variables);
    const SwitchingFunction within(Definition("a pair switch step cutoff " + d.word("cutoff")));
    for (const Bond &bond : bonds_of(entry.site, others, within)) {
      name_values(d, bond.neighbor->site, "j", variables);
      variables["r"] = length(bond.d);
      for (int k = 0; k < 3; ++k) variables[{'d', "xyz"[k]}] = bond.d[k];
      if (d.has("axis")) {
        const Vector a = axis_of(d, entry.site);
        const Vector b = axis_of(d, bond.neighbor->site);
        variables["cosij"] = a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
      }
      entry.value += bond.share * evaluate_expression(d.words[2], variables);
    }
  }
  return own;
}

Quantity Interpreter::entropy(const Definition &d) const
{
  Quantity own = sites(d);
  const auto count = static_cast<Real>(own.entries.size());
  Real volume = 1;
  for (int k = 0; k < 3; ++k) volume *= system_.edge[k][k] * (1 + step_ * probe_.strain[k]);
  const Real density = d.has("density") ? d.number("density", 0) : count / volume;
  const SwitchingFunction within(
      Definition("a pair switch step cutoff " + std::to_string(reach_of_entropy(d))));
  const bool is_local = d.word("local") == "yes";
  std::vector<Pair> pairs;
  for (Entry &entry : own.entries) {
    if (is_local) pairs.clear();
    for (const Bond &bond : bonds_of(entry.site, own, within)) {
      Pair &pair = pairs.emplace_back(Pair{length(bond.d), 0});
      if (!d.has("axis")) continue;
      const Vector a = axis_of(d, entry.site);
      const Vector b = axis_of(d, bond.neighbor->site);
      pair.cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    }
    if (is_local) entry.value = pair_entropy(d, pairs, 1, density);
  }
  if (is_local) return own;
  const Real of_all = pair_entropy(d, pairs, count, density);
  for (Entry &entry : own.entries) entry.value = of_all;
  return own;
}

Quantity Interpreter::structure_factor(const Definition &d) const
{
  Quantity own = sites(d);
  const Quantity others = neighbors(d, own);
  for (Entry &entry : own.entries) {
    if (d.has("debye")) {
      const SwitchingFunction within(Definition("a pair switch step cutoff " + d.word("cutoff")));
      const auto sinc = [](Real x) { return std::sin(x) / x; };
      for (const Bond &bond : bonds_of(entry.site, others, within))
        entry.value += bond.share * sinc(d.number("debye", 0) * length(bond.d)) *
                       sinc(pi * length(bond.d) / d.number("cutoff", 0));
      continue;
    }
    // A strain leaves the fractions of the box as they are.
    Vector x;
    for (int k = 0; k < 3; ++k)
      x[k] =
          entry.site.x[k] + (probe_.shift.empty() ? 0 : step_ * probe_.shift[entry.site.atom][k]);
    Real turns = 0;
    for (int k = 2; k >= 0; --k) {
      const Real fraction = x[k] / system_.edge[k][k];
      for (int axis = 0; axis < k; ++axis) x[axis] -= fraction * system_.edge[k][axis];
      turns += fraction * d.number("vector", 0, 1 + k);
    }
    entry.vector = {std::polar(std::sqrt(static_cast<Real>(own.entries.size())), 2 * pi * turns)};
  }
  return own;
}

Quantity Interpreter::crystallinity(const Definition &d) const
{
  Quantity own = sites(d);
  const Quantity others = neighbors(d, own);
  const Count enough("morethan" + clauses_.enough);
  for (Entry &entry : own.entries) {
    Real count = 0;
    Real sum = 0;
    for (const Bond &bond : bonds_of(entry.site, others, SwitchingFunction(d))) {
      count += bond.share;
      sum += bond.share *
             torsion_match(d, axis_of(d, entry.site), bond.d, axis_of(d, bond.neighbor->site));
    }
    entry.value = quotient(sum, count) * enough(count);
  }
  return own;
}

// Each site's value becomes its vector's component along the mean one, whose length is returned.
Real align(Quantity &quantity)
{
  Harmonic sum;
  Real weight = 0;
  for (const Entry &entry : quantity.entries) {
    add(sum, entry.vector, entry.weight);
    weight += entry.weight;
  }
  for (Entry &entry : quantity.entries)
    entry.value = quotient(inner(entry.vector, sum), length(sum));
  return quotient(length(sum), weight);
}

void Interpreter::run(std::string line)
{
  clauses_.reduction = take_clause(line, "reduce", 1);
  clauses_.filter = take_clause(line, "filter", 2);
  clauses_.target = take_clause(line, "apply", 1);
  clauses_.enough = take_clause(line, "morethan", 0);
  clauses_.sphere = take_clause(line, "sphere", 0);
  clauses_.origin_point = take_clause(line, "point", 0);
  for (int k = 0; k < 3; ++k) clauses_.slab[k] = take_clause(line, {"xyz"[k]}, 0);
  const std::string id = split(line)[0];
  const Definition d(line.substr(id.size() + 1));

  const std::string &style = d.words[1];
  if (style == "gpucoord/cluster")
    last = cluster(d, weighed(d, sites(d), true));
  else if (style == "gpucoord/pair" || style == "gpucoord/map")
    last = weighed(d, expression(d), true);
  else if (style == "gpucoord/entropy")
    last = weighed(d, entropy(d), true);
  else if (style == "gpucoord/structure")
    last = weighed(d, structure_factor(d), true);
  else if (style == "gpucoord/smac")
    last = weighed(d, crystallinity(d), true);
  else if (style == "gpucoord/environment")
    last = weighed(d, similarity(d, sites(d)), true);
  else
    last = weighed(d, bond_sums(d, sites(d)), true);
  const bool adds_up = style == "gpucoord" || style == "gpucoord/cluster" ||
                       style == "gpucoord/pair" || style == "gpucoord/map";
  if (clauses_.reduction.empty()) clauses_.reduction = adds_up ? "sum" : "mean";
  total = reduce(clauses_.reduction, last);
  const bool has_one_plain_side = clauses_.filter.empty() && !d.has("origin") && !d.has("group") &&
                                  !d.has("neighbors") && !d.has("sites");
  if (style == "gpucoord/pair" && has_one_plain_side && split(clauses_.reduction)[0] == "sum")
    total.value /= 2;
  if (d.word("global") == "yes" || d.has("vector")) total.value = align(last);
  computes_[id] = last;
}

} // namespace

std::vector<std::string> lines_of(const std::string &script)
{
  std::vector<std::string> lines;
  std::istringstream text(script);
  for (std::string line; std::getline(text, line, ';');) lines.push_back(line);
  return lines;
}

OrderAnswer evaluate_order(const System &system, const std::string &script)
{
  const auto run = [&](const Probe &probe, Real step) {
    Interpreter interpreter(system, probe, step);
    for (const std::string &line : lines_of(script)) interpreter.run(line);
    return std::pair(interpreter.total, interpreter.last);
  };
  OrderAnswer answer;
  const auto [total, last] = run({}, 0);
  answer.value = static_cast<double>(total.value);
  answer.magnitude = static_cast<double>(total.magnitude);
  answer.values.resize(system.atoms.size());
  answer.weights.resize(system.atoms.size());
  for (const Entry &entry : last.entries) {
    if (entry.site.atom < 0) continue;
    answer.values[entry.site.atom] = static_cast<double>(entry.value);
    answer.weights[entry.site.atom] = static_cast<double>(entry.weight);
  }

  Dice dice(15);
  answer.probes.resize(3);
  for (int k = 0; k < 2; ++k)
    for (std::size_t i = 0; i < system.atoms.size(); ++i)
      answer.probes[k].shift.push_back(
          {dice.between(-1, 1), dice.between(-1, 1), dice.between(-1, 1)});
  for (double &component : answer.probes.back().strain) component = dice.between(-0.2, 0.2);
  // In long double, such a step leaves errors near 1e-12, and seldom crosses a cutoff.
  constexpr Real step = 1e-7;
  for (Probe &probe : answer.probes)
    probe.slope = static_cast<double>(
        (run(probe, step).first.value - run(probe, -step).first.value) / (2 * step));
  return answer;
}

} // namespace oracle
