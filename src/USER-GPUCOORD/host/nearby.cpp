#include "host/nearby.h"

#include "host/shortlist.h"

namespace gpucoord {
namespace {

// Copies of some atoms.
class Subset {
public:
  Atoms copy(const Atoms &all, const std::vector<int> &chosen, Needs needs)
  {
    position_.clear();
    mask_.clear();
    molecule_.clear();
    image_.clear();
    mass_.clear();
    for (const int i : chosen) {
      position_.push_back(all.position[i]);
      mask_.push_back(all.mask[i]);
      if (needs.molecules) molecule_.push_back(all.molecule[i]);
      if (needs.images) image_.push_back(Atoms::wide_image(all.image_flags(i)));
      if (needs.masses) mass_.push_back(all.mass(i));
    }
    Atoms some;
    some.position = {{position_.data()}, static_cast<int>(chosen.size())};
    some.mask = mask_.data();
    some.molecule = {molecule_.data(), true};
    some.image = {image_.data(), true};
    some.atom_mass = {mass_.data()};
    return some;
  }

private:
  std::vector<Vec3d> position_;
  std::vector<int> mask_;
  std::vector<std::int64_t> molecule_, image_;
  std::vector<double> mass_;
};

class NearbyFilter final : public Variable {
public:
  NearbyFilter(std::unique_ptr<Variable> inner, Shortlist shortlist)
      : inner_(std::move(inner)), shortlist_(std::move(shortlist))
  {
  }

  [[nodiscard]] Needs needs() const override { return inner_->needs(); }
  [[nodiscard]] Report report() const override { return inner_->report(); }

  Result evaluate(const Frame &frame, Request request) override
  {
    filtered_ = shortlist_.update(frame);
    if (!filtered_) return inner_->evaluate(frame, request);
    return inner_->evaluate({subset_.copy(frame.atoms, shortlist_.atoms(), needs()), frame.box, {}},
                            request);
  }

  void add_gradient(double scale, const AtomArray &target) override
  {
    add_to(target, 3, [&](const AtomArray &array) { inner_->add_gradient(scale, array); });
  }

  void add_counts(const AtomArray &target) override
  {
    add_to(target, 1, [&](const AtomArray &array) { inner_->add_counts(array); });
  }

private:
  template <class Add> void add_to(const AtomArray &target, int columns, const Add &add)
  {
    if (!filtered_) {
      add(target);
      return;
    }
    const std::vector<int> &atoms = shortlist_.atoms();
    const auto count = static_cast<int>(atoms.size());
    gained_.assign(atoms.size() * columns, 0);
    add({{gained_.data()}, count, columns});
    target.add_rows(gained_.data(), count, columns, [&](int row) { return atoms[row]; });
  }

  std::unique_ptr<Variable> inner_;
  Shortlist shortlist_;
  bool filtered_ = false;
  Subset subset_;
  std::vector<double> gained_;
};

} // namespace

std::unique_ptr<Variable> with_nearby_filter(std::unique_ptr<Variable> variable,
                                             const CoordinationSettings &settings,
                                             Communicator &ranks, const HostKernels &kernels)
{
  if (settings.groups.within_one_group() || settings.function.cutoff == no_cutoff ||
      settings.path == Path::tiles)
    return variable;
  return std::make_unique<NearbyFilter>(std::move(variable), Shortlist(settings, ranks, kernels));
}

} // namespace gpucoord
