#include "engine/harness.h"

#include "cuda/engine.h"
#include "host/engine.h"

#include <algorithm>
#include <cstring>
#include <list>

#ifdef GPUCOORD_TEST_CUDA
#include <cuda_runtime.h>
#endif

namespace engine_test {
namespace {

// Copies of arrays, in the memory where the target keeps its atoms. They have no slack, so the
// sanitizers see any access past the end.
class Arrays {
public:
  explicit Arrays(bool on_device) : on_device_(on_device) {}
  Arrays(const Arrays &) = delete;
  Arrays &operator=(const Arrays &) = delete;

  ~Arrays()
  {
#ifdef GPUCOORD_TEST_CUDA
    for (void *memory : device_) EXPECT_EQ(cudaFree(memory), cudaSuccess);
#endif
  }

  template <class T> T *add(const std::vector<T> &values)
  {
    if (values.empty()) return nullptr;
    void *memory = host_.emplace_back(values.size() * sizeof(T)).data();
#ifdef GPUCOORD_TEST_CUDA
    if (on_device_) {
      EXPECT_EQ(cudaMalloc(&memory, values.size() * sizeof(T)), cudaSuccess);
      device_.push_back(memory);
    }
#endif
    copy(memory, values.data(), values.size() * sizeof(T));
    return static_cast<T *>(memory);
  }

  // On the device by column, as some KOKKOS builds have it.
  gpucoord::AtomArray table(int count, int columns, const std::vector<double> &by_row)
  {
    gpucoord::AtomArray array{
        {}, count, on_device_ ? 1 : columns, on_device_ ? count : 1, on_device_};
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
    if (!on_device_) std::memcpy(to, from, bytes);
#ifdef GPUCOORD_TEST_CUDA
    if (on_device_) {
      EXPECT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
    }
#endif
  }

  bool on_device_;
  std::list<std::vector<char>> host_;
  std::vector<void *> device_;
};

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

void find_bits(gpucoord::GroupPair &groups, const System &system)
{
  for (gpucoord::GroupSettings &side : groups.side)
    if (side.has_members()) side.bit = system.group_bit.at(side.name);
}

} // namespace

std::ostream &operator<<(std::ostream &out, const Target &target) { return out << target.name; }

std::vector<Target> all_targets()
{
  std::vector<Target> targets;
  for (const std::string path : {"tiles", "points"}) {
    for (const char *set : {"baseline", "avx2", "avx512"})
      targets.push_back({set + ("_" + path), set, false, "path " + path});
    targets.push_back({"cuda_" + path, "", true, "path " + path});
  }
  targets.push_back({"cuda_mixed", "", true, "path tiles precision mixed"});
  targets.push_back({"cuda_staged", "", false, "path tiles"});
  return targets;
}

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

Subject::Subject(const Target &target, std::string definition, const System &system)
    : target_(target), definition_(std::move(definition))
{
  const auto engine = target.instruction_set.empty()
                          ? gpucoord::make_cuda_engine(0)
                          : gpucoord::make_host_engine(target.instruction_set);
  const bool distance = oracle::split(definition_)[1] != "gpucoord";
  const std::vector<std::string> words =
      oracle::split(definition_ + " " + (distance ? "" : target.keywords));
  const gpucoord::Arguments arguments({words.begin() + 2, words.end()});
  if (distance) {
    gpucoord::DistanceSettings settings = gpucoord::parse_distance(words[0], arguments);
    find_bits(settings.groups, system);
    variable_ = engine->distance(settings, ranks_);
    return;
  }
  gpucoord::CoordinationSettings settings = gpucoord::parse_coordination(words[0], arguments);
  find_bits(settings.groups, system);
  if (settings.pair_file.empty())
    variable_ = engine->coordination(settings, ranks_);
  else
    variable_ = engine->listed_pairs(
        settings,
        std::make_shared<gpucoord::PairList>(gpucoord::read_pair_file(settings.pair_file)), ranks_);
}

Answer Subject::evaluate(const System &system, gpucoord::Request request)
{
  Arrays arrays(target_.atoms_on_device);
  gpucoord::Frame frame = make_frame(system, arrays);
  frame.leash = leash;
  leash.starts = false;
  frame.bins = bins;
  frame.bins.of_atom = arrays.add(bin_of_atom);
  frame.bins.known_atoms = static_cast<int>(bin_of_atom.size());
  frame.bins.on_device = target_.atoms_on_device;

  const gpucoord::Result result = variable_->evaluate(frame, request);
  Answer answer;
  answer.value = result.value;
  answer.virial = result.virial;
  const std::size_t count = system.atoms.size();
  if (request.gradient) {
    const auto array = arrays.table(frame.atoms.count(), 3, std::vector<double>(3 * count));
    variable_->add_gradient(-2, array);
    const std::vector<double> g = arrays.read(array, 3);
    for (std::size_t i = 0; i < count; ++i)
      answer.gradient.push_back({g[3 * i] / -2, g[3 * i + 1] / -2, g[3 * i + 2] / -2});
  }
  if (request.counts) {
    const auto array = arrays.table(frame.atoms.count(), 1, std::vector<double>(count));
    variable_->add_counts(array);
    answer.counts = arrays.read(array, 1);
  }
  return answer;
}

// Each kind of request has kernels of its own.
testing::AssertionResult Subject::matches_oracle(const System &system)
{
  const Answer want = oracle::evaluate(system, definition_);
  const gpucoord::Request requests[] = {
      {true, false, false}, {false, false, false}, {true, true, true}};
  for (const gpucoord::Request request : requests) {
    Answer got = evaluate(system, request);
    if (!request.virial) got.virial = want.virial;
    auto verdict =
        agrees(got, want, report().mixed ? oracle::mixed_tolerance : oracle::double_tolerance);
    if (!verdict) return verdict << " for " << definition_ << " on " << report().path;
  }
  return testing::AssertionSuccess();
}

void EngineTest::SetUp()
{
  const std::string &set = GetParam().instruction_set;
  if (set.empty()) {
    const std::string problem = gpucoord::gpu_problem();
    if (!problem.empty()) GTEST_SKIP() << "No usable GPU: " << problem;
    return;
  }
  const std::vector<std::string> runnable = gpucoord::host_instruction_sets();
  if (std::count(runnable.begin(), runnable.end(), set) == 0)
    GTEST_SKIP() << "This CPU lacks " << set;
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
