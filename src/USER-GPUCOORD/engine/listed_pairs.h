// A coordination number over the pairs of a file.
#pragma once

#include "core/variable.h"
#include "engine/picker.h"

namespace gpucoord {

// Each atom sums its own pairs, so nothing is shared between threads.
template <class Form> struct SumListedPairs {
  int count;
  Form form;
  NearestImage nearest;
  const PickedAtom *picked;
  const int *atom;
  const std::int64_t *first;
  const int *partner;
  double *counts;   // Or null.
  double *gradient; // Or null.
  bool virial;

  GPUCOORD_INLINE void operator()(int k, Totals &totals) const
  {
    if (atom[k] < 0) return;
    const PickedAtom own = picked[k];
    double n = 0;
    Vec3d g{};
    double w[virial_size] = {};
    for (std::int64_t p = first[k]; p < first[k + 1]; ++p) {
      const PickedAtom other = picked[partner[p]];
      const bool counted = own.molecule == 0 || own.molecule != other.molecule;
      const PairTerm<double> term =
          pair_term(form, nearest(own.position - other.position), counted);
      n += term.value;
      g += term.gradient();
      if (virial) term.add_virial_to(w);
    }
    totals[0] += n;
    for (int c = 0; c < virial_size; ++c) totals[1 + c] += w[c];
    if (counts != nullptr) counts[k] = n * form.scales.value;
    for (int axis = 0; axis < 3 && gradient != nullptr; ++axis)
      gradient[std::ptrdiff_t{3} * k + axis] = g[axis] * form.scales.gradient[axis];
  }
};

template <class Backend> class ListedPairs final : public Variable {
public:
  ListedPairs(CoordinationSettings settings, std::shared_ptr<const PairList> pairs,
              Communicator &ranks, typename Backend::Options options)
      : settings_(std::move(settings)), pairs_(std::move(pairs)), ranks_(ranks), backend_(options),
        picker_(backend_, ranks), first_(backend_), partner_(backend_), counts_(backend_),
        gradient_(backend_)
  {
  }

  [[nodiscard]] Needs needs() const override
  {
    Needs needs = settings_.groups.needs();
    needs.ids = true;
    return needs;
  }

  [[nodiscard]] Report report() const override
  {
    const char *remark = settings_.path == Path::tiles ? "tiles can't serve a file of pairs" : "";
    return {"pairs",
            remark,
            false,
            static_cast<double>(pairs_->size()),
            0,
            backend_.bytes(),
            partner_.capacity() * sizeof(int)};
  }

  Result evaluate(const Frame &given, Request request) override
  {
    const typename Backend::Stage stage("listed pairs");
    Frame frame = backend_.begin(given, needs());
    if (!settings_.groups.exclude_molecules) frame.atoms.molecule = {};
    if (picker_.count() == 0) {
      first_.assign(pairs_->first);
      partner_.assign(pairs_->partner);
      picker_.choose(pairs_->ids);
    }
    const GroupSettings &group = settings_.groups.side[0];
    const int missing = picker_.pick(frame.atoms, frame.box.origin(), group.bit);
    if (missing >= 0)
      throw Failure("pairs file " + pairs_->file + ", line " +
                    std::to_string(pairs_->first_line[missing]) + ": there is no atom " +
                    std::to_string(pairs_->ids[missing]) + " in group '" + group.name + "'");

    const std::size_t count = picker_.count();
    Totals totals = Totals::empty();
    with_form<double>(settings_.function, 1, [&](const auto &form) {
      totals = backend_.template reduce<Totals>(
          "sum pairs",
          SumListedPairs<std::decay_t<decltype(form)>>{
              picker_.count(), form, NearestImage(frame.box, settings_.function.reach()),
              picker_.picked(), picker_.atom(), first_.data(), partner_.data(),
              request.counts ? counts_.reserve(count) : nullptr,
              request.gradient ? gradient_.reserve(3 * count) : nullptr, request.virial});
      apply_scales(form.scales, totals.entry);
    });
    ranks_.sum(totals.entry, Totals::size);
    Result result{totals[0] / 2};
    for (int k = 0; k < virial_size; ++k) result.virial[k] = totals[1 + k] / 2;
    return result;
  }

  void add_gradient(double scale, const AtomArray &target) override
  {
    backend_.add_to(target, 3, [&](const AtomArray &reachable) {
      backend_.for_each("spread gradient",
                        SpreadGradient{picker_.count(), picker_.atom(), gradient_.data(), nullptr,
                                       scale, reachable});
    });
    ranks_.agree();
  }

  void add_counts(const AtomArray &target) override
  {
    backend_.add_to(target, 1, [&](const AtomArray &reachable) {
      backend_.for_each("spread counts",
                        SpreadCounts{picker_.count(), picker_.atom(), counts_.data(), reachable});
    });
    ranks_.agree();
  }

private:
  CoordinationSettings settings_;
  std::shared_ptr<const PairList> pairs_;
  Communicator &ranks_;
  Backend backend_;
  Picker<Backend> picker_;
  Buffer<std::int64_t, Backend> first_;
  Buffer<int, Backend> partner_;
  Buffer<double, Backend> counts_, gradient_;
};

} // namespace gpucoord
