#include "host/short_cut.h"

#include "host/lone_side.h"
#include "host/shortlist.h"

namespace gpucoord {
namespace {

class ShortCut final : public Variable {
public:
  ShortCut(std::unique_ptr<Variable> general, const CoordinationSettings &settings,
           Communicator &ranks, const HostKernels &kernels)
      : general_(std::move(general)), ranks_(ranks), kernels_(kernels),
        function_(settings.function), needs_(settings.groups.needs()), groups_(settings.groups),
        is_sum_(settings.reduction.kind == Reduction::Kind::sum), lone_(groups_, 0),
        shortlist_(kernels)
  {
  }

  [[nodiscard]] Needs needs() const override { return side_ >= 0 ? needs_ : general_->needs(); }

  [[nodiscard]] Report report() const override
  {
    if (!served_) return general_->report();
    return {"points", "", false, pairs_, 0, sites_.capacity() * bytes_per_site};
  }

  Result evaluate(const Frame &frame, Request request) override
  {
    origin_ = frame.box.origin();
    if (!sides_known_) find_lone_side(frame);
    served_ = false;
    if (side_ < 0 || !lone_.locate(frame, origin_, ranks_))
      return general_->evaluate(frame, request);
    shortlist_.update(frame, lone_.position() + origin_, function_.reach(),
                      groups_.side[1 - side_].bit, lone_.is_atom() ? groups_.side[side_].bit : 0);
    pack(frame);

    // The totals, the site's gradient, and the number of pairs.
    double sums[Totals::size + 4] = {};
    if (request.counts || !request.gradient) sweep(frame.box, Pass::counts, counts_, sums);
    if (request.gradient) {
      sums[0] = 0;
      sweep(frame.box, request.virial ? Pass::virial : Pass::gradient, gradient_, sums);
    }
    sums[Totals::size + 3] = static_cast<double>(sites_.size());
    ranks_.sum(sums, Totals::size + 4);
    value_ = sums[0];
    site_gradient_ = {sums[Totals::size], sums[Totals::size + 1], sums[Totals::size + 2]};
    pairs_ = sums[Totals::size + 3];
    served_ = true;
    return {value_, {sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]}};
  }

  void add_gradient(double scale, const AtomArray &target) override
  {
    if (!served_) {
      general_->add_gradient(scale, target);
      return;
    }
    const double *g = gradient_.data();
    for (const int atom : shortlist_.atoms()) {
      target.add(atom, Vec3d{g[0], g[1], g[2]} * scale);
      g += 3;
    }
    lone_.spread(site_gradient_ * scale, target);
  }

  void add_counts(const AtomArray &target) override
  {
    if (!served_) {
      general_->add_counts(target);
    } else if (side_ == 1) {
      const double *count = counts_.data();
      for (const int atom : shortlist_.atoms()) target.add(atom, 0, *count++);
    } else {
      lone_.add_count(value_, target);
    }
  }

private:
  static constexpr std::size_t bytes_per_site = sizeof(Site) + sizeof(Label) + 4 * sizeof(double);

  // The mean over one atom is its sum, but a mean over the other side is not.
  void find_lone_side(const Frame &frame)
  {
    for (int side = 0; side < (is_sum_ ? 2 : 1) && side_ < 0; ++side) {
      lone_ = LoneSide(groups_, side);
      if (groups_.side[1 - side].role == Role::atoms && lone_.locate(frame, origin_, ranks_))
        side_ = side;
    }
    sides_known_ = true;
  }

  void pack(const Frame &frame)
  {
    const std::vector<int> &atoms = shortlist_.atoms();
    sites_.resize(atoms.size());
    labels_.resize(atoms.size());
    Vec3d all{};
    for (std::size_t k = 0; k < atoms.size(); ++k) {
      sites_[k] = {frame.atoms.position[atoms[k]] - origin_, 1};
      labels_[k] = needs_.molecules ? static_cast<double>(frame.atoms.molecule[atoms[k]]) : 0;
      all += sites_[k].position;
    }
    if (!is_finite(all)) throw non_numeric_coordinate();
  }

  // Adds to the totals, and writes the site's output after them.
  void sweep(const Box &box, Pass pass, std::vector<double> &output, double *sums)
  {
    const auto count = static_cast<int>(sites_.size());
    output.resize(sites_.size() * output_width(pass));
    const PointsSweep job{pass,
                          function_,
                          NearestImage(box, function_.reach()),
                          {count, sites_.data(), nullptr, labels_.data()},
                          {1, nullptr, nullptr, &lone_.label()},
                          output.data(),
                          nullptr,
                          {lone_.position(), 0}};
    kernels_.sweep_points(job, 0, ceil_div(count, cluster_size), sums + Totals::size, sums);
  }

  std::unique_ptr<Variable> general_;
  Communicator &ranks_;
  const HostKernels &kernels_;
  Switch function_;
  Needs needs_;
  GroupPair groups_;
  bool is_sum_;
  bool sides_known_ = false;
  int side_ = -1; // Negative if neither side was one site at first.
  LoneSide lone_;

  // Of the last evaluation.
  bool served_ = false;
  Vec3d origin_{};
  Shortlist shortlist_;
  std::vector<Site> sites_;
  std::vector<Label> labels_;
  std::vector<double> gradient_, counts_;
  Vec3d site_gradient_{};
  double value_ = 0;
  double pairs_ = 0;
};

} // namespace

std::unique_ptr<Variable> with_short_cut(std::unique_ptr<Variable> general,
                                         const CoordinationSettings &settings, Communicator &ranks,
                                         const HostKernels &kernels)
{
  if (settings.groups.within_one_group() || settings.function.cutoff == no_cutoff ||
      settings.path == Path::tiles || !settings.reduction.is_linear())
    return general;
  return std::make_unique<ShortCut>(std::move(general), settings, ranks, kernels);
}

} // namespace gpucoord
