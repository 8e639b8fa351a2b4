// Carries one group's halo between ranks, through host memory.
#pragma once

#include "core/halo_plan.h"
#include "engine/groups.h"

namespace gpucoord {

template <class T> struct CollectHalo {
  int count;
  const int *sent;
  const int *slot;
  const T *from;
  T *to;

  GPUCOORD_INLINE void operator()(int k) const { to[k] = from[slot[sent[k]]]; }
};

struct PlaceHaloSites {
  int count;
  const int *slot;
  const Site *from;
  SiteWriter writer;

  GPUCOORD_INLINE void operator()(int k) const { writer.write(slot[k], from[k]); }
};

struct PlaceHaloLabels {
  int count;
  const int *slot;
  const Label *from;
  Label *to;

  GPUCOORD_INLINE void operator()(int k) const { to[slot[k]] = from[k]; }
};

// A source is a site before sorting: the owned members in the atoms' order, then the received ones.
template <class Backend> class Halo {
public:
  Halo(Backend &backend, Communicator &ranks, Group<Backend> &group)
      : backend_(backend), ranks_(ranks), group_(group), sent_(backend), slot_of_source_(backend),
        sites_(backend), labels_(backend)
  {
  }

  [[nodiscard]] int count() const { return plan_.received; }
  [[nodiscard]] const Site *received() const { return sites_.buffer.data(); }

  // The sort fills this in. Null on one rank.
  [[nodiscard]] int *slot_of_source() const { return slot_of_source_.data(); }

  // Leaves the foreign sites in received().
  void plan(const std::vector<Site> &owned, const std::vector<Region> &regions,
            const Lattice &lattice, double radius)
  {
    plan_halo(owned, regions, lattice, radius, ranks_, plan_);
    sent_.assign(plan_.sent);
    slot_of_source_.reserve(owned.size() + count());
    sites_.out.clear();
    for (const int k : plan_.sent) sites_.out.push_back(owned[k]);
    transfer(sites_);
  }

  void update_sites()
  {
    if (ranks_.size() == 1) return;
    send(group_.site.data(), sites_);
    backend_.for_each("place halo",
                      PlaceHaloSites{count(), halo_slots(), received(), group_.writer()});
  }

  void update_labels()
  {
    if (ranks_.size() == 1) return;
    send(group_.label.data(), labels_);
    backend_.for_each("place halo", PlaceHaloLabels{count(), halo_slots(), labels_.buffer.data(),
                                                    group_.label.data()});
  }

private:
  template <class T> struct Post {
    explicit Post(Backend &backend) : buffer(backend) {}
    Buffer<T, Backend> buffer;
    std::vector<T> out, in;
  };

  [[nodiscard]] const int *halo_slots() const { return slot_of_source() + group_.owned; }

  template <class T> void send(const T *by_slot, Post<T> &post)
  {
    const auto count = static_cast<int>(plan_.sent.size());
    backend_.for_each("collect halo", CollectHalo<T>{count, sent_.data(), slot_of_source(), by_slot,
                                                     post.buffer.reserve(count)});
    post.buffer.read(post.out, count);
    transfer(post);
  }

  template <class T> void transfer(Post<T> &post)
  {
    constexpr std::size_t item_bytes = sizeof(T);
    post.in.resize(count());
    ranks_.exchange(reinterpret_cast<const double *>(post.out.data()), plan_.sent_counts,
                    reinterpret_cast<double *>(post.in.data()), plan_.received_counts,
                    item_bytes / sizeof(double));
    post.buffer.assign(post.in);
  }

  Backend &backend_;
  Communicator &ranks_;
  Group<Backend> &group_;
  HaloPlan plan_;
  Buffer<int, Backend> sent_, slot_of_source_;
  Post<Site> sites_;
  Post<Label> labels_;
};

} // namespace gpucoord
