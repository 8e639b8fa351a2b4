// The tables by which kernels add up the virtual bodies, and hand their gradients back.
#pragma once

#include "device/buffer.h"
#include "kernels/site_tables.h"

#include <array>

namespace gpucoord {

// In the order in which the bodies are formed. Each may have members from an earlier round.
enum class Round : std::uint8_t { sent, owned, partial, chains, outer };

// In the order in which gradients are handed on, from the bodies of that name.
enum class Handover : std::uint8_t { shared, owned, sent };

class CentreTrees {
public:
  explicit CentreTrees(Backend &backend);

  void clear();
  void add_centre(Round round, int centre, const std::vector<int> &members);
  void add_share(Handover handover, int member, int centre);
  void upload(CentreTables &tables);

  void sum(Round round);
  void spread(Handover handover);

private:
  // Its members, or the nodes of the level below.
  struct Centre {
    int number;
    int begin, end;
  };

  static void plant(std::vector<Centre> growing, std::vector<CentreNode> &nodes,
                    std::vector<SlotRange> &levels);
  void upload_shares(CentreTables &tables);

  Backend &backend_;
  std::vector<int> members_;
  std::array<std::vector<Centre>, 5> centres_;
  std::array<std::vector<SlotRange>, 5> levels_;
  std::array<std::vector<std::pair<int, int>>, 3> shares_; // A member, and a centre that it is in.
  std::array<SlotRange, 3> sharers_{};

  Buffer<int> member_, sharer_, first_share_, share_;
  Buffer<CentreNode> node_;
  Buffer<CentreSum> node_sum_;
};

} // namespace gpucoord
