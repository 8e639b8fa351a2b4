#include "lammps/mpi_communicator.h"

#include <algorithm>

namespace gpucoord {
namespace {

constexpr int halo_tag = 7301;

int ask(int (*question)(MPI_Comm, int *), MPI_Comm comm)
{
  int answer = 0;
  question(comm, &answer);
  return answer;
}

// MPI's operations take no context.
thread_local const Communicator::Merge *present_merge = nullptr;

void apply_merge(void *from, void *into, int * /*one*/, MPI_Datatype * /*type*/)
{
  (*present_merge)(static_cast<const double *>(from), static_cast<double *>(into));
}

} // namespace

MpiCommunicator::MpiCommunicator(MPI_Comm world)
    : Communicator(ask(MPI_Comm_size, world), ask(MPI_Comm_rank, world)), world_(world),
      sizes_(size()), offsets_(size())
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

void MpiCommunicator::add_up(double *values, int count)
{
  if (size() > 1) MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, world_);
}

void MpiCommunicator::fold(double *values, int count, const Merge &how)
{
  if (size() == 1) return;
  // As one item, which MPI can't split, and in the order of the ranks.
  constexpr int commutes = 0;
  MPI_Datatype item{};
  MPI_Op operation{};
  MPI_Type_contiguous(count, MPI_DOUBLE, &item);
  MPI_Type_commit(&item);
  MPI_Op_create(apply_merge, commutes, &operation);
  present_merge = &how;
  MPI_Allreduce(MPI_IN_PLACE, values, 1, item, operation, world_);
  MPI_Op_free(&operation);
  MPI_Type_free(&item);
}

void MpiCommunicator::broadcast(void *bytes, int count, int root)
{
  MPI_Bcast(bytes, count, MPI_CHAR, root, world_);
}

void MpiCommunicator::swap_counts(const int *to_each, int *from_each)
{
  MPI_Alltoall(const_cast<int *>(to_each), 1, MPI_INT, from_each, 1, MPI_INT, world_);
}

void MpiCommunicator::lay_out(const std::vector<int> &counts, int width)
{
  for (int k = 0; k < size(); ++k) {
    sizes_[k] = counts[k] * width;
    offsets_[k] = k == 0 ? 0 : offsets_[k - 1] + sizes_[k - 1];
  }
}

// LAMMPS's MPI stubs lack the const, here and in the next.
void MpiCommunicator::gather(const double *mine, double *all, const std::vector<int> &counts,
                             int width)
{
  lay_out(counts, width);
  MPI_Allgatherv(const_cast<double *>(mine), sizes_[rank()], MPI_DOUBLE, all, sizes_.data(),
                 offsets_.data(), MPI_DOUBLE, world_);
}

void MpiCommunicator::gather_to_first(const double *mine, double *all,
                                      const std::vector<int> &counts, int width)
{
  lay_out(counts, width);
  MPI_Gatherv(const_cast<double *>(mine), sizes_[rank()], MPI_DOUBLE, all, sizes_.data(),
              offsets_.data(), MPI_DOUBLE, 0, world_);
}

void MpiCommunicator::make_room(const Exchange &messages)
{
  requests_.resize(std::max(requests_.size(), 2 * messages.in_counts->size()));
}

void MpiCommunicator::send_and_receive(const Exchange &messages)
{
  const double *out = messages.out;
  double *in = messages.in;
  for (std::size_t k = 0; k < messages.in_counts->size(); ++k) {
    const auto peer = static_cast<int>(k % size());
    const int incoming = (*messages.in_counts)[k] * messages.width;
    const int outgoing = (*messages.out_counts)[k] * messages.width;
    if (incoming > 0)
      MPI_Irecv(in, incoming, MPI_DOUBLE, peer, halo_tag, world_, &requests_[pending_++]);
    if (outgoing > 0)
      MPI_Isend(out, outgoing, MPI_DOUBLE, peer, halo_tag, world_, &requests_[pending_++]);
    in += incoming;
    out += outgoing;
  }
}

void MpiCommunicator::await_messages()
{
  for (; pending_ > 0; --pending_) MPI_Wait(&requests_[pending_ - 1], MPI_STATUS_IGNORE);
}

} // namespace gpucoord
