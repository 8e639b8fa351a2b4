// What the oracle of coordinations shares with that of order parameters.
#pragma once

#include "support/oracle.h"

#include <algorithm>
#include <cmath>

namespace oracle {

using Real = long double;

// A number with its derivative, so that no slope is derived by hand here.
struct Dual {
  Real v, d;
  Dual(Real value, Real derivative = 0) : v(value), d(derivative) {}
};

inline Dual operator+(Dual a, Dual b) { return {a.v + b.v, a.d + b.d}; }
inline Dual operator-(Dual a, Dual b) { return {a.v - b.v, a.d - b.d}; }
inline Dual operator*(Dual a, Dual b) { return {a.v * b.v, a.d * b.v + a.v * b.d}; }
inline Dual operator/(Dual a, Dual b) { return {a.v / b.v, (a.d - a.v / b.v * b.d) / b.v}; }
inline Dual exp(Dual a) { return {std::exp(a.v), std::exp(a.v) * a.d}; }
inline Dual cos(Dual a) { return {std::cos(a.v), -std::sin(a.v) * a.d}; }

inline Dual pow(Dual a, Real p)
{
  // The library's power is slow in long double, and most exponents here are small integers.
  Real lower = 1;
  if (p >= 1 && p <= 24 && p == static_cast<int>(p))
    for (int k = 1; k < static_cast<int>(p); ++k) lower *= a.v;
  else
    lower = std::pow(a.v, p - 1);
  return {lower * a.v, p * lower * a.d};
}

inline Dual rational(Dual x, int n, int m)
{
  if (std::abs(x.v - 1) > 0.01) return (1 - pow(x, n)) / (1 - pow(x, m));
  const auto series = [&](int terms) {
    Dual sum = 0;
    for (int k = 0; k < terms; ++k) sum = sum * x + 1;
    return sum;
  };
  return series(n) / series(m);
}

class Definition {
public:
  explicit Definition(const std::string &text) : words(split(text))
  {
    const auto open = std::find(words.begin(), words.end(), "{");
    const auto close = std::find(open, words.end(), "}");
    for (auto word = open; word != close; ++word)
      if (word != open) braced += " " + *word;
    words.erase(open, close);
  }

  [[nodiscard]] bool has(const std::string &key) const { return find(key) != words.end(); }
  [[nodiscard]] std::string word(const std::string &key, int k = 1) const
  {
    return has(key) ? *(find(key) + k) : "";
  }
  [[nodiscard]] double number(const std::string &key, double otherwise, int k = 1) const
  {
    return has(key) ? std::stod(word(key, k)) : otherwise;
  }

  std::vector<std::string> words;
  std::string braced; // A threshold's keywords.

private:
  [[nodiscard]] std::vector<std::string>::const_iterator find(const std::string &key) const
  {
    return std::find(words.begin() + 2, words.end(), key);
  }
};

class SwitchingFunction {
public:
  explicit SwitchingFunction(const Definition &d)
      : name_(d.has("custom") ? d.word("custom") : d.word("switch")), d0_(d.number("d0", 0)),
        cutoff_(d.number("cutoff", INFINITY)),
        r0_(name_ == "cubic" ? cutoff_ - d0_ : d.number("r0", 1)), a_(d.number("a", 0)),
        b_(d.number("b", 0)), beta_(d.number("beta", 0)),
        middle_(d.number("lambda", 1.8) * d.number("ref", 0)),
        n_(static_cast<int>(d.number("nn", 6))), m_(static_cast<int>(d.number("mm", 0)))
  {
    if (m_ == 0) m_ = 2 * n_;
    for (int k = 0; k < 3; ++k) scale[k] = d.number("r0xyz", 1, k + 1);
    if (d.has("tolerance")) {
      Real inside = d0_;
      cutoff_ = d0_ + 1e6 * r0_;
      for (int k = 0; k < 100; ++k) {
        const Real middle = (inside + cutoff_) / 2;
        (uncut(middle).v > d.number("tolerance", 0) ? inside : cutoff_) = middle;
      }
    }
    if (std::isfinite(cutoff_) && d.word("stretch") != "no" && name_ != "step")
      floor_ = uncut(cutoff_).v;
    jumps_ = floor_ == 0 || d.number("truncate", INFINITY) < cutoff_;
    cutoff_ = std::min<Real>(cutoff_, d.number("truncate", INFINITY));
  }

  [[nodiscard]] Dual at(Real r) const
  {
    return r < cutoff_ ? (uncut(r) - floor_) / (1 - floor_) : 0;
  }

  [[nodiscard]] Jump jump_at(Real r) const
  {
    if (std::abs(r / cutoff_ - 1) >= 1e-6) return Jump::nothing;
    return jumps_ ? Jump::value_and_slope : Jump::slope;
  }

  Triple scale{};

private:
  [[nodiscard]] Dual uncut(Real r) const
  {
    if (r <= d0_ || name_ == "step") return 1;
    const Dual x = (Dual(r, 1) - d0_) / r0_;
    if (name_ == "q") return 1 / (1 + exp(beta_ * (Dual(std::min<Real>(r, 1e3), 1) - middle_)));
    if (name_ == "exp(-x)*cos(x)") return exp(0 - x) * cos(x);
    if (name_ == "exp") return exp(0 - x);
    if (name_ == "gaussian") return exp(0 - x * x / 2);
    if (name_ == "tanh") return x.v > 5000 ? 0 : 2 / (exp(2 * x) + 1);
    if (name_ == "smap") return pow(1 + (std::pow(Real{2}, a_ / b_) - 1) * pow(x, a_), -b_ / a_);
    if (name_ == "cosinus") return x.v < 1 ? (1 + cos(std::acos(Real{-1}) * x)) / 2 : 0;
    if (name_ == "cubic") return (x - 1) * (x - 1) * (1 + 2 * x);
    return rational(x, n_, m_);
  }

  std::string name_;
  Real d0_, cutoff_, r0_, a_, b_, beta_, middle_;
  Real floor_ = 0;
  bool jumps_ = false;
  int n_, m_;
};

// An atom, a centre or a point, with the share of its gradient that each atom takes.
struct Site {
  std::array<Real, 3> x{};
  int atom = -1;
  std::vector<std::pair<int, double>> shares;
  std::string molecule_of{}; // Names the centre of a molecule.
};

// From b to a.
Triple separation(const System &s, const Site &a, const Site &b, bool images = true);

std::vector<Site> sites_of(const System &s, const Definition &d, const std::string &group,
                           const std::string &ids, bool centre);

// One site's term of `reduce lessthan`, `morethan` or `between`.
Dual smooth_count(const Definition &d, const SwitchingFunction &braced, Real n);

} // namespace oracle
