#include "support/traffic.h"

#include <mpi.h>

#include <numeric>
#include <utility>

namespace {

traffic::Counts counts;

} // namespace

traffic::Counts traffic::so_far() { return counts; }

#ifndef MPI_STUBS
namespace {

bool is_sending = false;

double bytes_of(int count, MPI_Datatype type)
{
  int size = 0;
  PMPI_Type_size(type, &size);
  return static_cast<double>(count) * size;
}

} // namespace

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
  ++counts.all_reduces;
  counts.reduced_bytes += bytes_of(count, type);
  return PMPI_Allreduce(from, to, count, type, op, comm);
}

int MPI_Allgatherv(const void *from, int count, MPI_Datatype type, void *to, const int *sizes,
                   const int *offsets, MPI_Datatype to_type, MPI_Comm comm)
{
  int ranks = 0;
  PMPI_Comm_size(comm, &ranks);
  ++counts.all_reduces;
  counts.reduced_bytes += bytes_of(std::accumulate(sizes, sizes + ranks, 0), to_type);
  return PMPI_Allgatherv(from, count, type, to, sizes, offsets, to_type, comm);
}

int MPI_Gatherv(const void *from, int count, MPI_Datatype type, void *to, const int *sizes,
                const int *offsets, MPI_Datatype to_type, int root, MPI_Comm comm)
{
  ++counts.all_reduces;
  counts.reduced_bytes += bytes_of(count, type);
  return PMPI_Gatherv(from, count, type, to, sizes, offsets, to_type, root, comm);
}

int MPI_Isend(const void *from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request)
{
  if (!std::exchange(is_sending, true)) ++counts.exchanges;
  ++counts.messages;
  counts.message_bytes += bytes_of(count, type);
  return PMPI_Isend(from, count, type, peer, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
  is_sending = false;
  return PMPI_Wait(request, status);
}
#endif
