#pragma once

#include "core/communicator.h"

#include <mpi.h>

namespace gpucoord {

class MpiCommunicator final : public Communicator {
public:
  explicit MpiCommunicator(MPI_Comm world);

  struct Place {
    int rank;
    int size;
  };

  // Among this communicator's ranks on the same machine. Collective.
  [[nodiscard]] Place place_in_node() const;

  void make_room(const Exchange &messages) override;

private:
  void add_up(double *values, int count) override;
  void fold(double *values, int count, const Merge &how) override;
  void broadcast(void *bytes, int count, int root) override;
  void swap_counts(const int *to_each, int *from_each) override;
  void gather(const double *mine, double *all, const std::vector<int> &counts, int width) override;
  void gather_to_first(const double *mine, double *all, const std::vector<int> &counts,
                       int width) override;
  void send_and_receive(const Exchange &messages) override;
  void await_messages() override;
  void lay_out(const std::vector<int> &counts, int width);

  // Sized beforehand, since nothing may fail inside a collective.
  MPI_Comm world_;
  std::vector<int> sizes_, offsets_;
  std::vector<MPI_Request> requests_;
  int pending_ = 0;
};

} // namespace gpucoord
