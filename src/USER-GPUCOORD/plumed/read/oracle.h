// The questions that we put to PLUMED, so as not to guess what it makes of a user's words.
#pragma once

#include "plumed/read/action.h"
#include <array>

namespace gpucoord {

// If PLUMED refuses the words, a call throws a Failure with PLUMED's message.
class PlumedOracle {
public:
  PlumedOracle() = default;
  PlumedOracle(const PlumedOracle &) = delete;
  PlumedOracle &operator=(const PlumedOracle &) = delete;
  virtual ~PlumedOracle() = default;

  virtual bool is_2_10_or_later() = 0;
  virtual bool has_action(const std::string &name) = 0;
  // One of the input's units of length, and one of a PDB file's, in the MD program's.
  virtual double length_unit() = 0;
  virtual double pdb_length_unit() = 0;
  // The input's unit of energy in kJ/mol, and the MD program's unit of length in nm.
  virtual std::array<double, 2> physical_units() = 0;
  virtual std::vector<double> charges() = 0; // In e, by ID from 1.
  virtual double number(const std::string &expression) = 0;

  // The serial numbers in a GROUP with these keywords, after the MOLINFO lines of this and all
  // earlier calls.
  virtual std::vector<double> group(const Words &definitions, const std::string &keywords) = 0;

  // Whether a centre's atoms are still joined in the order of their list after MOLINFO WHOLE.
  virtual bool whole_keeps_list_order() = 0;

  // What a COORDINATION with these keywords gives for two atoms at each distance.
  virtual std::vector<double> switch_values(const std::string &keywords,
                                            const std::vector<double> &distances) = 0;
};

} // namespace gpucoord
