#include "lammps/mpi_communicator.h"

namespace gpucoord {
namespace {

constexpr int halo_tag = 7301;

int ask(int (*question)(MPI_Comm, int *), MPI_Comm comm)
{
  int answer = 0;
  question(comm, &answer);
  return answer;
}

} // namespace

MpiCommunicator::MpiCommunicator(MPI_Comm world)
    : Communicator(ask(MPI_Comm_size, world), ask(MPI_Comm_rank, world)), world_(world),
      sizes_(size()), offsets_(size()), requests_(std::size_t{2} * size())
{
}

MpiCommunicator::Place MpiCommunicator::place_in_node() const
{
#ifdef MPI_STUBS
  return {0, 1};
#else
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const Place place{ask(MPI_Comm_rank, node), ask(MPI_Comm_size, node)};
  MPI_Comm_free(&node);
  return place;
#endif
}

void MpiCommunicator::reduce(double *values, int count, bool maximum)
{
  if (size() > 1)
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, maximum ? MPI_MAX : MPI_SUM, world_);
}

void MpiCommunicator::gather(const double *mine, double *all, const std::vector<int> &counts,
                             int width)
{
  for (int k = 0; k < size(); ++k) {
    sizes_[k] = counts[k] * width;
    offsets_[k] = k == 0 ? 0 : offsets_[k - 1] + sizes_[k - 1];
  }
  // LAMMPS's MPI stubs lack the const.
  MPI_Allgatherv(const_cast<double *>(mine), sizes_[rank()], MPI_DOUBLE, all, sizes_.data(),
                 offsets_.data(), MPI_DOUBLE, world_);
}

void MpiCommunicator::swap(const double *out, const std::vector<int> &out_counts, double *in,
                           const std::vector<int> &in_counts, int width)
{
  int pending = 0;
  for (int peer = 0; peer < size(); ++peer) {
    const int incoming = in_counts[peer] * width;
    const int outgoing = out_counts[peer] * width;
    if (incoming > 0)
      MPI_Irecv(in, incoming, MPI_DOUBLE, peer, halo_tag, world_, &requests_[pending++]);
    if (outgoing > 0)
      MPI_Isend(out, outgoing, MPI_DOUBLE, peer, halo_tag, world_, &requests_[pending++]);
    in += incoming;
    out += outgoing;
  }
  for (int k = 0; k < pending; ++k) MPI_Wait(&requests_[k], MPI_STATUS_IGNORE);
}

} // namespace gpucoord
