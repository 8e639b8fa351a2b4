// The nodes that work on each site by itself.
#include "colvar/order/node.h"
#include "colvar/order/vector_kernels.h"
#include "colvar/order/weight_kernels.h"

namespace gpucoord {
namespace {

// One stage serves both directions, unless a node says otherwise.
template <class View, Stage stage> class MappingNode : public Node {
public:
  MappingNode(Workspace &work, const Node &source) : Node(work, &source), view_(work.backend) {}

  void forward() override { work_.backend.enqueue({stage, count(), 0, view_.data()}); }
  void backward(bool /*virial*/) override
  {
    work_.backend.enqueue({stage, count(), 1, view_.data()});
  }

protected:
  void publish(const View &view) { view_.assign(&view, 1); }

  // The teams' sums are at `parts`.
  void add_parts(const double *parts, int sums, double *to) const
  {
    work_.backend.enqueue({Stage::add_parts, sums, teams(), parts, to});
  }

  Buffer<View> view_;
};

class RegionNode final : public MappingNode<RegionView, Stage::weigh_by_region> {
public:
  RegionNode(Workspace &work, const Node &source, const Region &region)
      : MappingNode(work, source), region_(region),
        origin_(work.neighborhood.add_side(region.origin)), sums_(work.backend)
  {
  }

  void plan(const Box & /*box*/) override
  {
    Neighborhood &neighborhood = work_.neighborhood;
    neighborhood.want_nearest_images(no_cutoff);
    other_sets = {neighborhood.sets().use(origin_, false, Scope::all)};
    problem = neighborhood.problem(origin_);
    const double sites = neighborhood.site_count(origin_);
    if (problem.empty() && sites != 1)
      problem = "a region needs one site as its origin, but has " + format_number(sites);
  }

  [[nodiscard]] int columns() const override { return 1; }

  void lay_out(Columns columns) override
  {
    numbers.weight = columns.take(1);
    RegionView view{mapping(),
                    other_sets.front(),
                    {},
                    {},
                    region_.outside,
                    work_.gradient.at(set),
                    {sums_.reserve(std::size_t{3 + virial_size} * teams()), teams()}};
    for (std::size_t k = 0; k < region_.bound.size(); ++k) {
      view.is_bounded[k] = region_.bound[k].has_value();
      view.bound[k] = work_.formulas.for_kernels(region_.bound[k].value_or(Reduction{}));
    }
    publish(view);
  }

  void backward(bool virial) override
  {
    if (count() == 0) return;
    work_.backend.enqueue({Stage::pull_region, teams(), 0, view_.data()});
    add_parts(sums_.data(), 3, &work_.gradient.at(other_sets.front())->x);
    if (virial)
      add_parts(sums_.data() + std::ptrdiff_t{3} * teams(), virial_size, work_.totals->virial);
  }

private:
  const Region &region_;
  std::vector<int> origin_;
  Buffer<double> sums_;
};

class FilterNode final : public MappingNode<FilterView, Stage::filter_sites> {
public:
  FilterNode(Workspace &work, const Node &source, const Node &judge, const Reduction &bound)
      : MappingNode(work, source), judge_(judge), bound_(bound)
  {
  }

  [[nodiscard]] int columns() const override { return 1; }

  void lay_out(Columns columns) override
  {
    numbers.weight = columns.take(1);
    publish({mapping(), judge_.numbers.value, work_.formulas.for_kernels(bound_)});
  }

private:
  const Node &judge_;
  const Reduction &bound_;
};

class PresenceNode final : public MappingNode<PresenceView, Stage::mark_presence> {
public:
  PresenceNode(Workspace &work, const Node &source, bool scales_values)
      : MappingNode(work, source), scales_values_(scales_values)
  {
  }

  [[nodiscard]] int columns() const override { return scales_values_ ? 2 : 1; }

  void lay_out(Columns columns) override
  {
    numbers.weight = {columns.take(1).data};
    if (scales_values_) numbers = {columns.take(1), numbers.weight, {}};
    publish({mapping(), scales_values_});
  }

private:
  bool scales_values_;
};

class UnitVectorNode final : public MappingNode<Mapping, Stage::normalise_vectors> {
public:
  using MappingNode::MappingNode;

  [[nodiscard]] int columns() const override { return source_->vector_width; }

  void lay_out(Columns columns) override
  {
    numbers.vector = columns.take(numbers.width);
    publish(mapping());
  }
};

class AlignmentNode final : public MappingNode<AlignmentView, Stage::align_vectors> {
public:
  AlignmentNode(Workspace &work, const Node &source)
      : MappingNode(work, source), sums_(work.backend), total_(work.backend),
        width_(source.vector_width + 1)
  {
  }

  [[nodiscard]] int columns() const override { return 1; }

  void lay_out(Columns columns) override
  {
    numbers = {columns.take(1), numbers.weight, {}};
    publish({mapping(), {sums_.reserve(width_ * teams()), teams()}, total_.reserve(width_)});
  }

  void forward() override
  {
    total_.assign_zeros(width_);
    work_.backend.enqueue({Stage::sum_vectors, teams(), 0, view_.data()});
    if (count() > 0) add_parts(sums_.data(), static_cast<int>(width_), total_.data());
    if (work_.ranks.size() > 1) {
      total_.read(on_host_, width_);
      work_.ranks.sum(on_host_.data(), width_);
      total_.assign(on_host_);
    }
    MappingNode::forward();
  }

private:
  Buffer<double> sums_, total_;
  std::size_t width_;
  std::vector<double> on_host_;
};

} // namespace

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Region &region)
{
  return std::make_unique<RegionNode>(work, *nodes[source], region);
}

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Filter &filter)
{
  return std::make_unique<FilterNode>(work, *nodes[source], *nodes[filter.judge], filter.bound);
}

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Presence &presence)
{
  return std::make_unique<PresenceNode>(work, *nodes[source], presence.scales_values);
}

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const UnitVectors & /*unit*/)
{
  return std::make_unique<UnitVectorNode>(work, *nodes[source]);
}

std::unique_ptr<Node> make_node(Workspace &work, const Nodes &nodes, int source,
                                const Alignment & /*alignment*/)
{
  return std::make_unique<AlignmentNode>(work, *nodes[source]);
}

} // namespace gpucoord
