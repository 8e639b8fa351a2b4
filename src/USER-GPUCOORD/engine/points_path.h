// The path for a centre, a small group, no cutoff or a small box. The smaller side is copied to
// every rank and met by the other side's owned sites. There is no pair list.
#pragma once

#include "engine/groups.h"

#include <numeric>

namespace gpucoord {

template <class Backend> class PointsPath {
public:
  PointsPath(Backend &backend, Communicator &ranks, Groups<Backend> &groups, const Switch &function)
      : backend_(backend), ranks_(ranks), groups_(groups), function_(function), all_sites_(backend),
        all_labels_(backend), all_output_(backend)
  {
  }

  [[nodiscard]] double pairs() const
  {
    const double first = groups_[0].total_sites();
    return groups_.side_count() == 1 ? first * (first - 1) / 2 : first * groups_[1].total_sites();
  }

  // From freshly selected groups.
  void build(const Frame &frame)
  {
    const auto size = [&](int side) { return groups_[side].is_atoms() ? groups_[side].total : -1; };
    copied_ = groups_.side_count() == 2 && size(1) <= size(0) ? 1 : 0;
    Group<Backend> &copied = groups_[copied_];
    if (copied.total_sites() > max_sites)
      throw Failure("too many atoms to visit all pairs: set a cutoff under half the box");
    for (int s = 0; s < groups_.side_count(); ++s) groups_.write_labels(frame, s, 0);
    if (gathers()) {
      counts_ = ranks_.all_gather(copied.owned);
      gather(copied.label, all_labels_, label_post_);
    }
    start_update(frame);
    finish_update();
  }

  // These two bring the sites up to date. The second is false if the groups have changed.
  bool start_update(const Frame &frame)
  {
    groups_.start_pack(frame, nullptr, true);
    nearest_ = NearestImage(frame.box, function_.reach());
    return true;
  }

  bool finish_update()
  {
    if (groups_.finish_pack().regrouped) return false;
    Group<Backend> &rows = groups_[groups_.partner_of(copied_)];
    if (!rows.is_atoms())
      backend_.for_each("place centre",
                        Fill<Site>{1, rows.site.reserve(1), {rows.centre, rows.weight}});
    if (gathers()) gather(groups_[copied_].site, all_sites_, site_post_);
    return true;
  }

  void share_weights()
  {
    if (copied_ == 0 && gathers()) gather(groups_[0].site, all_sites_, site_post_);
  }

  // Returns this rank's totals over the pairs, twice each within one group.
  Totals sweep(Pass pass, bool keep_output)
  {
    const int row_side = groups_.partner_of(copied_);
    Group<Backend> &rows = groups_[row_side];
    Group<Backend> &copied = groups_[copied_];
    const auto wanted = [&](int side) {
      return keep_output &&
             (pass == Pass::counts ? side == 0 : groups_[side].settings.has_members());
    };
    const auto columns = static_cast<int>(copied.total_sites());
    // Two single sites meet on every rank alike, and nothing is left to sum.
    const bool partial = ranks_.size() > 1 && rows.is_atoms();
    const std::size_t output_size = static_cast<std::size_t>(columns) * output_width(pass);

    PointsSweep job{pass,
                    function_,
                    nearest_,
                    rows.sites(rows.own_sites()),
                    copied.sites(columns),
                    wanted(row_side) ? rows.output(pass) : nullptr,
                    nullptr};
    if (gathers()) job.columns = {columns, all_sites_.data(), nullptr, all_labels_.data()};
    if (!copied.is_atoms()) {
      job.columns.site = nullptr;
      job.lone_column = {copied.centre, copied.weight};
      job.centre_sums = groups_.pending_centre(copied_);
    }
    const bool reacts = row_side != copied_ && wanted(copied_);
    if (reacts)
      job.column_output = partial ? all_output_.reserve(output_size) : copied.output(pass);
    backend_.start_sweep(job);
    const Totals totals = backend_.last_totals();
    if (reacts && partial) sum_column_output(pass, output_size);
    return rows.is_atoms() || ranks_.rank() == 0 ? totals : Totals::empty();
  }

private:
  template <class T> struct Post {
    std::vector<T> mine, all;
  };

  [[nodiscard]] bool gathers() const { return ranks_.size() > 1 && groups_[copied_].is_atoms(); }

  template <class T>
  void gather(const Buffer<T, Backend> &from, Buffer<T, Backend> &to, Post<T> &post)
  {
    constexpr std::size_t item_bytes = sizeof(T);
    from.read(post.mine, groups_[copied_].owned);
    post.all.resize(static_cast<std::size_t>(groups_[copied_].total));
    ranks_.all_gather(reinterpret_cast<const double *>(post.mine.data()),
                      reinterpret_cast<double *>(post.all.data()), counts_,
                      item_bytes / sizeof(double));
    to.assign(post.all);
  }

  void sum_column_output(Pass pass, std::size_t size)
  {
    Group<Backend> &copied = groups_[copied_];
    all_output_.read(summed_, size);
    ranks_.sum(summed_.data(), size);
    const std::size_t before =
        gathers() ? std::accumulate(counts_.begin(), counts_.begin() + ranks_.rank(), 0) : 0;
    const std::size_t width = output_width(pass);
    backend_.upload(copied.output(pass), summed_.data() + before * width,
                    copied.own_sites() * width * sizeof(double));
  }

  Backend &backend_;
  Communicator &ranks_;
  Groups<Backend> &groups_;
  Switch function_;
  NearestImage nearest_;
  int copied_ = 0;
  std::vector<int> counts_; // Of the copied side, by rank.
  Buffer<Site, Backend> all_sites_;
  Buffer<Label, Backend> all_labels_;
  Buffer<double, Backend> all_output_;
  Post<Site> site_post_;
  Post<Label> label_post_;
  std::vector<double> summed_;
};

} // namespace gpucoord
