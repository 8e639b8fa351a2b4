// Computes the sums of a PLUMED input twice on the same atoms, by our engine and by a throwaway
// PLUMED, and compares their values and gradients.
#pragma once

#include "bias/md_units.h"
#include "graph/spot_check.h"
#include "plumed/translate/rewriting.h"

namespace gpucoord {

struct Comparison {
  enum class Result : std::uint8_t {
    same,
    same_slopes, // PLUMED's values are ours, but its forces are not their slopes.
    different,
    refused
  };

  Result result = Result::same;
  std::string detail;         // Both numbers, or the refusal.
  std::set<std::string> idle; // The sums that have no gradient here, so that little was compared.
};

struct ComparedInput {
  const PlumedInput &input;
  std::map<std::string, TranslatedAction> sums; // By label.
  MdUnits units;
  std::string suffix; // Of the partition, for the files that PLUMED reads.
  bool is_2_10;
};

// The sample has the atoms from 1 on. `length` is a distance over which a variable changes much.
Comparison compare_with_plumed(const ComparedInput &compared, const Sample &sample, double length,
                               bool with_gradients);

} // namespace gpucoord
