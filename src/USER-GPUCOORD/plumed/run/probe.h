// Answers the translators' questions with throwaway instances of PLUMED. None of them sees an
// action that writes a file, since it would move the user's output out of its way.
#pragma once

#include "bias/md_units.h"
#include "plumed/read/oracle.h"

#include <cstdint>
#include <map>
#include <memory>

namespace gpucoord {

class PlumedProbe final : public PlumedOracle {
public:
  // The input must outlive it.
  PlumedProbe(const PlumedInput &input, const MdUnits &units, std::int64_t atom_count,
              std::vector<double> charges);
  ~PlumedProbe() override;

  // With these, another rank can answer the same questions without loading PLUMED.
  [[nodiscard]] std::string answers() const;
  void learn(const std::string &answers);

  // The names in the input that a LOAD may supply.
  std::set<std::string> plugin_actions();

  // For another input with the same UNITS.
  void forget_groups();

  bool is_2_10_or_later() override;
  bool has_action(const std::string &name) override;
  double length_unit() override;
  double pdb_length_unit() override;
  std::array<double, 2> physical_units() override;
  std::vector<double> charges() override;
  double number(const std::string &expression) override;
  std::vector<double> group(const Words &definitions, const std::string &keywords) override;
  bool whole_keeps_list_order() override;
  std::vector<double> switch_values(const std::string &keywords,
                                    const std::vector<double> &distances) override;

private:
  struct Answer {
    std::vector<double> numbers;
    std::string refusal;
  };
  class GroupReader;

  const std::vector<double> &answer(const std::string &question,
                                    const std::function<std::vector<double>()> &ask);
  const PlumedInstance &calculator();

  const PlumedInput &input_;
  MdUnits units_;
  std::int64_t atom_count_;
  std::vector<double> charges_;
  std::map<std::string, Answer> answers_;
  int groups_read_ = 0;
  std::unique_ptr<PlumedInstance> calculator_;
  std::unique_ptr<GroupReader> group_reader_;
};

} // namespace gpucoord
