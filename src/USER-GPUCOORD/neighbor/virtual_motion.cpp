// The virtual bodies' part in a step: their positions on the way forward, and their gradients on
// the way back.
#include "neighbor/centre_stages.h"
#include "neighbor/virtual_bodies.h"

namespace gpucoord {
namespace {

template <class T> constexpr int doubles_in = sizeof(T) / sizeof(double);
template <class T> double *as_doubles(std::vector<T> &items)
{
  return reinterpret_cast<double *>(items.data());
}

} // namespace

void VirtualBodies::place_owned()
{
  total_.write(totals_in_, sent_);
  backend_.enqueue(PlaceBodies{sent_}, received_);
  trees_.sum(Round::owned);
}

void VirtualBodies::copy_shared_totals(const Site *from, Site *to)
{
  backend_.enqueue(CopyWords{reinterpret_cast<const Word *>(from), reinterpret_cast<Word *>(to)},
                   doubles_in<Site> * shared_count());
}

void VirtualBodies::sum_parts(const std::vector<Vec3d> &points)
{
  bool moved = count_of(placed_points_) != point_count_;
  placed_points_.resize(point_count_);
  for (int k = 0; k < point_count_; ++k) {
    const Vec3d position = points[rules_[first_shared_ + k].part] - tables_.bodies.origin;
    moved = moved || norm2(position - placed_points_[k].position) != 0;
    placed_points_[k] = {position, key_of_shared(k)};
  }
  if (moved)
    mailbox_.post(site_.data() + first_shared_, placed_points_.data(), point_count_ * sizeof(Site));

  if (sends_members()) {
    trees_.sum(Round::sent);
    total_.read(totals_out_, sent_);
    totals_in_.resize(received_);
    ranks_.exchange({as_doubles(totals_out_), &sent_counts_, as_doubles(totals_in_),
                     &received_counts_, doubles_in<Site>});
  }
  if (!are_in_parts()) return;
  place_owned();
  backend_.clear(total_.data() + first_shared_, shared_count() * sizeof(Site));
  trees_.sum(Round::partial);
  copy_shared_totals(total_.data() + first_shared_, shared_totals_.data());
  backend_.finish();
  ranks_.sum(reinterpret_cast<double *>(shared_totals_.data()),
             std::size_t{doubles_in<Site>} * shared_count());
}

void VirtualBodies::place()
{
  if (are_in_parts()) {
    copy_shared_totals(shared_totals_.data(), total_.data() + first_shared_);
    backend_.enqueue(PlaceBodies{first_shared_}, shared_count());
  } else {
    place_owned();
    trees_.sum(Round::partial);
  }
  trees_.sum(Round::chains);
  trees_.sum(Round::outer);
}

void VirtualBodies::clear_gradients() { backend_.enqueue(ClearBodyGradients{}, count()); }

void VirtualBodies::spread_gradients(bool whole)
{
  if (!whole && ranks_.size() > 1 && shared_count() > 0) {
    gradient_.read(gradients_out_, shared_count(), first_shared_);
    ranks_.sum(as_doubles(gradients_out_), doubles_in<Vec3d> * gradients_out_.size());
    gradient_.write(gradients_out_, first_shared_);
  }
  trees_.spread(Handover::shared);
  trees_.spread(Handover::owned);
  if (!sends_members()) return;
  gradient_.read(gradients_out_, received_, sent_);
  gradients_in_.resize(sent_);
  ranks_.exchange({as_doubles(gradients_out_), &received_counts_, as_doubles(gradients_in_),
                   &sent_counts_, doubles_in<Vec3d>});
  gradient_.write(gradients_in_, 0);
  trees_.spread(Handover::sent);
}

std::vector<PointGradient> VirtualBodies::point_gradients() const
{
  std::vector<Vec3d> gradients;
  gradient_.read(gradients, point_count_, first_shared_);
  std::vector<PointGradient> points;
  points.reserve(point_count_);
  for (int k = 0; k < point_count_; ++k)
    points.push_back({placed_points_[k].position + tables_.bodies.origin, gradients[k],
                      rules_[first_shared_ + k].part});
  return points;
}

} // namespace gpucoord
