#include "engine/harness.h"

#include "engine/known_answers.h"

#include "input/styles.h"

#include <cstring>
#include <list>

namespace engine_test {

// Copies of arrays, in the memory where the target keeps its atoms. They have no slack, so the
// sanitizers see any access past the end.
class Arrays {
public:
  explicit Arrays(const DeviceMemory *device) : device_(device) {}
  Arrays(const Arrays &) = delete;
  Arrays &operator=(const Arrays &) = delete;

  ~Arrays()
  {
    for (void *memory : on_device_) device_->release(memory);
  }

  template <class T> T *add(const std::vector<T> &values)
  {
    if (values.empty()) return nullptr;
    const std::size_t bytes = values.size() * sizeof(T);
    return static_cast<T *>(
        device_ != nullptr
            ? on_device_.emplace_back(device_->copy_of(values.data(), bytes))
            : std::memcpy(on_host_.emplace_back(bytes).data(), values.data(), bytes));
  }

  // On the device by column, as some KOKKOS builds have it.
  gpucoord::AtomArray table(int count, int columns, const std::vector<double> &by_row)
  {
    const bool on_device = device_ != nullptr;
    gpucoord::AtomArray array{{}, count, on_device ? 1 : columns, on_device ? count : 1, on_device};
    std::vector<double> values(by_row.size());
    for (int i = 0; i < count * columns; ++i)
      values[i / columns * array.atom_stride + i % columns * array.column_stride] = by_row[i];
    array.values.data = add(values);
    return array;
  }

  [[nodiscard]] std::vector<double> read(const gpucoord::AtomArray &array, int columns) const
  {
    std::vector<double> values(static_cast<std::size_t>(array.count) * columns);
    std::vector<double> by_row(values.size());
    if (!values.empty()) copy(values.data(), array.values.data, values.size() * sizeof(double));
    for (int i = 0; i < array.count * columns; ++i)
      by_row[i] = values[i / columns * array.atom_stride + i % columns * array.column_stride];
    return by_row;
  }

private:
  void copy(void *to, const void *from, std::size_t bytes) const
  {
    if (device_ != nullptr)
      device_->read(to, from, bytes);
    else
      std::memcpy(to, from, bytes);
  }

  const DeviceMemory *device_;
  std::list<std::vector<char>> on_host_;
  std::vector<void *> on_device_;
};

namespace {

gpucoord::Frame make_frame(const System &system, Arrays &arrays)
{
  gpucoord::Frame frame;
  frame.box.lo = {system.lo[0], system.lo[1], system.lo[2]};
  for (int k = 0; k < 3; ++k) {
    frame.box.edge[k] = {system.edge[k][0], system.edge[k][1], system.edge[k][2]};
    frame.box.periodic[k] = system.periodic[k];
  }
  std::vector<double> x;
  std::vector<double> mass;
  std::vector<int> mask;
  std::vector<int> image;
  std::vector<std::int64_t> id;
  std::vector<std::int64_t> molecule;
  for (const oracle::Atom &atom : system.atoms) {
    x.insert(x.end(), atom.x.begin(), atom.x.end());
    mass.push_back(atom.mass);
    mask.push_back(atom.mask);
    image.push_back(atom.image[0] + 512 +
                    1024 * (atom.image[1] + 512 + 1024 * (atom.image[2] + 512)));
    id.push_back(atom.id);
    molecule.push_back(atom.molecule);
  }
  gpucoord::Atoms &atoms = frame.atoms;
  atoms.position = arrays.table(static_cast<int>(mask.size()), 3, x);
  atoms.mask = arrays.add(mask);
  atoms.id = {arrays.add(id), true};
  atoms.molecule = {arrays.add(molecule), true};
  atoms.image = {arrays.add(image), false};
  atoms.atom_mass = {arrays.add(mass), false};
  return frame;
}

gpucoord::Colvar for_each_site(gpucoord::Colvar colvar)
{
  colvar.per_site = true;
  return colvar;
}

} // namespace

std::ostream &operator<<(std::ostream &out, const Target &target) { return out << target.name; }

System random_system(Dice &dice, int atoms, int in_a, int in_b, double size, Shape shape)
{
  System system;
  system.lo = {-3, 1.5, -7};
  system.edge = {{{size, 0, 0}, {0, 1.05 * size, 0}, {0, 0, 1.1 * size}}};
  if (shape == Shape::tilted || shape == Shape::sheared || shape == Shape::tilted_wire) {
    const double tilt = shape == Shape::sheared ? 2.4 : 0.4;
    system.edge[1][0] = dice.between(-tilt, tilt) * size;
    system.edge[2][0] = dice.between(-tilt, tilt) * size;
    system.edge[2][1] = dice.between(-tilt, tilt) * size;
  }
  if (shape == Shape::slab) system.periodic = {true, true, false};
  if (shape == Shape::tilted_wire) system.periodic = {false, true, false};
  if (shape == Shape::open) system.periodic = {false, false, false};
  system.group_bit = {{"all", 1}, {"A", 2}, {"B", 4}};
  for (int i = 0; i < atoms; ++i) {
    oracle::Atom atom{2 * i + 1, system.lo};
    for (int e = 0; e < 3; ++e) {
      // Between reneighbourings, atoms may be a little outside the box.
      const double along = dice.between(-0.02, 1.02);
      for (int k = 0; k < 3; ++k) atom.x[k] += along * system.edge[e][k];
      atom.image[e] = system.periodic[e] ? dice.below(5) - 2 : 0;
    }
    atom.mask = 1 | (i < in_a ? 2 : 0) | (i >= atoms - in_b ? 4 : 0);
    atom.molecule = i % 10 == 0 ? 0 : 1 + dice.below(atoms / 30 + 1);
    atom.mass = dice.between(1, 20);
    system.atoms.push_back(atom);
  }
  return system;
}

gpucoord::Colvar parse(const Target &target, const std::string &definition, const System &system)
{
  const bool distance = oracle::split(definition)[1] != "gpucoord";
  const std::vector<std::string> words =
      oracle::split(definition + " " + (distance ? "" : target.keywords));
  const gpucoord::Arguments arguments({words.begin() + 2, words.end()});
  gpucoord::Colvar colvar = distance ? gpucoord::parse_distance(words[0], arguments)
                                     : gpucoord::parse_coordination(words[0], arguments);
  for (gpucoord::SiteList *side : colvar.graph.sides())
    for (gpucoord::SitePart &part : *side)
      if (!part.group.empty()) part.bit = system.group_bit.at(part.group);
  return colvar;
}

gpucoord::Colvar parse_script(const Target &target, const std::string &script, const System &system)
{
  std::map<std::string, gpucoord::Graph> graphs;
  gpucoord::Colvar colvar;
  for (const std::string &line : oracle::lines_of(script)) {
    const std::vector<std::string> words = oracle::split(line + " " + target.keywords);
    colvar = gpucoord::style_named(words[2])->parse(
        words[1], gpucoord::Arguments({words.begin() + 3, words.end()}),
        [&](const std::string &id) { return graphs.at(id); });
    for (gpucoord::SiteList *side : colvar.graph.sides())
      for (gpucoord::SitePart &part : *side)
        if (!part.group.empty()) part.bit = system.group_bit.at(part.group);
    graphs[words[0]] = colvar.graph;
  }
  return colvar;
}

Driver::Driver(const Target &target, const std::vector<gpucoord::Colvar> &colvars,
               const std::vector<std::vector<gpucoord::Weighted>> &combinations,
               gpucoord::Communicator *ranks)
    : atoms_in_(target.atoms_in)
{
  std::vector<std::vector<gpucoord::Weighted>> outputs(colvars.size());
  for (std::size_t k = 0; k < colvars.size(); ++k) outputs[k] = {{static_cast<int>(k), 1}};
  outputs.insert(outputs.end(), combinations.begin(), combinations.end());
  engine_ = std::make_unique<gpucoord::Engine>(
      target.make_backend(), ranks != nullptr ? *ranks : one_rank_, colvars, outputs);
}

gpucoord::Frame Driver::frame_of(const System &system, Arrays &arrays) const
{
  gpucoord::Frame frame = make_frame(system, arrays);
  frame.steady = steady;
  frame.threads = threads;
  frame.bins = bins;
  frame.bins.of_atom = arrays.add(bin_of_atom);
  frame.bins.known_atoms = static_cast<int>(bin_of_atom.size());
  frame.bins.on_device = atoms_in_ != nullptr && engine_->backend().processor().is_device;
  return frame;
}

std::vector<double> Driver::estimate_pairs(const System &system)
{
  Arrays arrays(atoms_in_);
  return engine_->estimate_pairs(frame_of(system, arrays));
}

Answer Driver::evaluate(const System &system, const std::vector<gpucoord::OutputAdjoint> &adjoints,
                        Request request)
{
  Arrays arrays(atoms_in_);
  const gpucoord::Frame frame = frame_of(system, arrays);
  engine_->forward(frame, std::vector<char>(adjoints.size(), 1),
                   {request.gradient, request.virial, before_pending_all_reduce != nullptr,
                    ahead != Ahead::never, ahead == Ahead::with_values});
  if (ahead != Ahead::never) engine_->anticipate();
  if (engine_->all_reduce_is_pending()) {
    before_pending_all_reduce();
    engine_->finish_all_reduce([&] { return frame; });
  }
  Answer answer;
  const int count = frame.atoms.count();
  if (before_backward) before_backward();
  if (request.gradient) {
    const auto array = arrays.table(count, 3, std::vector<double>(3 * system.atoms.size()));
    answer.virial = engine_->backward(adjoints, array).virial;
    const std::vector<double> f = arrays.read(array, 3);
    for (std::size_t at = 0; at < f.size(); at += 3)
      answer.gradient.push_back({-f[at], -f[at + 1], -f[at + 2]});
  }
  answer.value = engine_->values().front();
  if (request.counts) {
    answer.counts.resize(count);
    answer.weights.resize(count);
    engine_->add_values(0, {{answer.counts.data()}, count, 1});
    engine_->add_weights(0, {{answer.weights.data()}, count, 1});
  }
  return answer;
}

Subject::Subject(const Target &target, const std::string &definition, const System &system)
    : Subject(target, definition, parse(target, definition, system))
{
}

Subject::Subject(const Target &target, std::string definition, const gpucoord::Colvar &colvar)
    : plain(target, {colvar}), per_site(target, {for_each_site(colvar)}),
      definition_(std::move(definition))
{
}

Answer Subject::evaluate(const System &system, Request request)
{
  constexpr double slope = -2;
  Answer answer = (request.counts ? per_site : plain).evaluate(system, {{slope}}, request);
  for (oracle::Triple &gradient : answer.gradient)
    for (double &component : gradient) component /= slope;
  for (double &component : answer.virial) component /= slope;
  return answer;
}

// Each kind of request has kernels of its own.
testing::AssertionResult Subject::matches_oracle(const System &system)
{
  const Answer want = known_answer(system, definition_);
  const Request requests[] = {
      {true, false, false}, {false, false, false}, {true, true, false}, {true, true, true}};
  for (const Request request : requests) {
    // In steady frames, each evaluation is a step.
    if (plain.steady && !request.virial) continue;
    Answer got = evaluate(system, request);
    if (!request.virial) got.virial = want.virial;
    auto verdict =
        agrees(got, want, plan().mixed ? oracle::mixed_tolerance : oracle::double_tolerance);
    if (!verdict)
      return verdict << " for " << definition_ << " on " << plan().path
                     << (request.counts ? ", with counts" : "");
  }
  return testing::AssertionSuccess();
}

void EngineTest::SetUp()
{
  const std::string problem = GetParam().problem();
  if (!problem.empty()) GTEST_SKIP() << problem;
}

std::string EngineTest::failure_of(const System &system, const std::string &definition)
{
  try {
    Subject(GetParam(), definition, system).evaluate(system);
  } catch (const gpucoord::Failure &failure) {
    return failure.what();
  }
  return "";
}

} // namespace engine_test
