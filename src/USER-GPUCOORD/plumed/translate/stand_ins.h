// Whether values of ours can stand in for an action, without any action that stays with PLUMED
// being able to tell.
#pragma once

#include "plumed/read/uses.h"
#include "plumed/translate/input.h"
#include "plumed/translate/translators.h"

namespace gpucoord {

inline std::string feed_name(std::size_t number)
{
  return "_gpucoord" + std::to_string(number) + "_";
}

// The references must outlive it. It sees `taken` as that is at each call.
class StandIns {
public:
  StandIns(const PlumedInput &input, const Translations &taken, const PlumedUses &uses,
           bool is_2_10, std::int64_t atom_count);

  // Throws if we can't stand in for the action with this index. `first_feed` counts the values that
  // are taken over before it.
  void require(std::size_t index, std::size_t first_feed) const;

  // The actions that stay, and take its values by atom.
  [[nodiscard]] std::vector<const PlumedAction *> readers_by_atom(std::size_t index) const;

  // Whether its values are components, such as `a.mean`, and not actions, such as PLUMED 2.10's
  // `a_mean`.
  [[nodiscard]] bool has_components(std::size_t index) const
  {
    return !is_2_10 || taken.at(index).is_from_plugin;
  }

  [[nodiscard]] bool stays(const PlumedAction &action) const
  {
    return taken.count(&action - actions.data()) == 0;
  }

  const std::vector<PlumedAction> &actions;
  const Translations &taken;
  const PlumedUses &uses;
  const bool is_2_10;
  const std::int64_t atom_count;

private:
  [[nodiscard]] bool can_hand_over(const TranslatedAction &translation,
                                   const PlumedUses::Mention &mention) const;
  void require_only_ours_used(std::size_t index) const;
  void require_free_names(std::size_t index, std::size_t first_feed) const;
  void require_writable(std::size_t index) const;
  void require_room_for_atoms(std::size_t index) const;

  std::map<std::string, std::size_t> by_label_;
};

} // namespace gpucoord
