#include "host/lone_site.h"

#include "host/shortlist.h"

namespace gpucoord {
namespace {

class LoneSite final : public Variable {
public:
  LoneSite(std::unique_ptr<Variable> general, const CoordinationSettings &settings,
           Communicator &ranks, const HostKernels &kernels)
      : general_(std::move(general)), ranks_(ranks), kernels_(kernels),
        function_(settings.function), needs_(settings.groups.needs()), groups_(settings.groups),
        is_sum_(settings.reduction.kind == Reduction::Kind::sum), shortlist_(kernels)
  {
  }

  [[nodiscard]] Needs needs() const override { return lone_side_ < 0 ? general_->needs() : needs_; }

  [[nodiscard]] Report report() const override
  {
    if (!served_) return general_->report();
    return {"points", "", false, pairs_, 0, sites_.capacity() * bytes_per_site};
  }

  Result evaluate(const Frame &frame, Request request) override
  {
    if (!sides_known_) find_lone_side(frame.atoms);
    served_ = false;
    if (lone_side_ < 0 || !find_site(frame)) return general_->evaluate(frame, request);
    const bool is_atom = groups_.side[lone_side_].role == Role::atoms;
    shortlist_.update(frame, site_, function_.reach(), groups_.side[1 - lone_side_].bit,
                      is_atom ? groups_.side[lone_side_].bit : 0);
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
    for (const Member &member : members_)
      target.add(member.atom, site_gradient_ * (scale * member.weight / total_weight_));
  }

  void add_counts(const AtomArray &target) override
  {
    if (!served_) {
      general_->add_counts(target);
    } else if (lone_side_ == 1) {
      const double *count = counts_.data();
      for (const int atom : shortlist_.atoms()) target.add(atom, 0, *count++);
    } else if (groups_.side[0].role == Role::atoms) {
      for (const Member &member : members_) target.add(member.atom, 0, value_);
    }
  }

private:
  static constexpr std::size_t bytes_per_site = sizeof(Site) + sizeof(Label) + 4 * sizeof(double);

  // Of the lone side.
  struct Member {
    int atom;
    double weight;
  };

  // The mean over one atom is its sum.
  void find_lone_side(const Atoms &atoms)
  {
    for (int side = 0; side < (is_sum_ ? 2 : 1) && lone_side_ < 0; ++side) {
      if (groups_.side[1 - side].role != Role::atoms) continue;
      const GroupSettings &group = groups_.side[side];
      find_members(atoms, group.bit);
      if (group.role != Role::atoms || ranks_.sum(static_cast<double>(members_.size())) == 1)
        lone_side_ = side;
    }
    sides_known_ = true;
  }

  // Quick for a rare bit.
  void find_members(const Atoms &atoms, int bit)
  {
    constexpr int block = 64;
    members_.clear();
    for (int first = 0; bit != 0 && first < atoms.count(); first += block) {
      const int end = lesser(first + block, atoms.count());
      int any = 0;
      for (int i = first; i < end; ++i) any |= atoms.mask[i];
      for (int i = first; (any & bit) != 0 && i < end; ++i)
        if ((atoms.mask[i] & bit) != 0) members_.push_back({i, 1});
    }
  }

  // False, on all ranks, if the side is no longer one site.
  bool find_site(const Frame &frame)
  {
    const GroupSettings &group = groups_.side[lone_side_];
    const Atoms &atoms = frame.atoms;
    if (frame.leash.epoch == 0 || frame.leash.epoch != epoch_) find_members(atoms, group.bit);
    epoch_ = frame.leash.epoch;
    origin_ = frame.box.origin();
    if (group.role == Role::point) {
      site_ = group.point;
      relative_site_ = site_ - origin_;
      return true;
    }
    const bool centre = group.role == Role::centre;
    double sums[5] = {}; // The centre's, and the molecule.
    for (Member &member : members_) {
      const int i = member.atom;
      if (needs_.masses) member.weight = atoms.mass(i);
      if (needs_.molecules) sums[4] += static_cast<double>(atoms.molecule[i]);
      const Vec3d shift = centre ? atoms.image_shift(i, frame.box.edge) : Vec3d{};
      add_to_centre(sums, member.weight, atoms.position[i] - origin_ + shift);
    }
    ranks_.sum(sums, 5);
    total_weight_ = sums[0];
    if (centre ? !(total_weight_ > 0) : total_weight_ != 1) return false;
    relative_site_ = centre_of(sums);
    site_ = relative_site_ + origin_;
    label_ = sums[4] != 0 ? sums[4] : -1;
    return is_finite(site_);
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
                          {1, nullptr, nullptr, &label_},
                          output.data(),
                          nullptr,
                          {relative_site_, 0}};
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
  int lone_side_ = -1;  // Negative if neither is.
  bool served_ = false; // The last evaluation.

  std::uint64_t epoch_ = 0;
  std::vector<Member> members_;
  double total_weight_ = 0;
  Vec3d origin_{}, site_{}, relative_site_{};
  Label label_ = -1; // Its molecule, if that is excluded.

  Shortlist shortlist_;
  std::vector<Site> sites_;
  std::vector<Label> labels_;
  std::vector<double> gradient_, counts_;
  Vec3d site_gradient_{};
  double value_ = 0;
  double pairs_ = 0;
};

} // namespace

std::unique_ptr<Variable> with_lone_site_short_cut(std::unique_ptr<Variable> general,
                                                   const CoordinationSettings &settings,
                                                   Communicator &ranks, const HostKernels &kernels)
{
  if (settings.groups.within_one_group() || settings.function.cutoff == no_cutoff ||
      settings.path == Path::tiles || !settings.reduction.is_linear())
    return general;
  return std::make_unique<LoneSite>(std::move(general), settings, ranks, kernels);
}

} // namespace gpucoord
