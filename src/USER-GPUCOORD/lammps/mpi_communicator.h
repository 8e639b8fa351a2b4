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

private:
  void reduce(double *values, int count, bool maximum) override;
  void gather(const double *mine, double *all, const std::vector<int> &counts, int width) override;
  void swap(const double *out, const std::vector<int> &out_counts, double *in,
            const std::vector<int> &in_counts, int width) override;

  // Sized at the start, since nothing may fail inside a collective.
  MPI_Comm world_;
  std::vector<int> sizes_, offsets_;
  std::vector<MPI_Request> requests_;
};

} // namespace gpucoord
