// The part of the virial that periodic images make. Where a component takes the nearest image of a
// site, that site's force acts a lattice vector away from its position.
#pragma once

#include "colvars/versions.h"
#include "core/pair_term.h"

#include "colvar.h"
#include "colvarcomp.h"

namespace gpucoord {

// Forces, and the sum of their products with the places where they act.
struct ForceMoment {
  Virial virial{};
  cvm::rvector force;

  // A shift moves a force that has been counted already.
  void add_shift(const cvm::rvector &shift, const cvm::rvector &pull)
  {
    const double terms[] = {pull.x * shift.x, pull.y * shift.y, pull.z * shift.z,
                            pull.x * shift.y, pull.x * shift.z, pull.y * shift.z};
    for (int k = 0; k < virial_size; ++k) virial[k] += terms[k];
  }

  void add_force(const cvm::rvector &place, const cvm::rvector &pull)
  {
    add_shift(place, pull);
    force += pull;
  }

  void add(const ForceMoment &other, double factor = 1)
  {
    for (int k = 0; k < virial_size; ++k) virial[k] += factor * other.virial[k];
    force += factor * other.force;
  }
};

// What the components add while Colvars applies its forces.
struct ImageTally {
  ForceMoment images;
  ForceMoment dummies;  // The forces that dummy atoms would feel.
  std::string obstacle; // Why a force has no virial, if one hasn't.

  bool has_right_trace = true; // The forces without a virial do no work in a uniform dilation.

  void refuse(const std::string &colvar, const std::string &reason, bool spares_trace = false)
  {
    if (obstacle.empty() || (has_right_trace && !spares_trace))
      obstacle = "colvar '" + colvar + "' " + reason;
    has_right_trace = has_right_trace && spares_trace;
  }

  // Refuses a component whose groups keep its forces from being the gradient of its value.
  void check_groups(const std::string &colvar, const colvar::cvc &component);
};

// While it lives, it is told of each separation that Colvars forms on this thread.
class ImageWatcher {
public:
  ImageWatcher();
  ImageWatcher(const ImageWatcher &) = delete;
  ImageWatcher &operator=(const ImageWatcher &) = delete;
  virtual ~ImageWatcher();

  // `apart` is the nearest image of the separation, and holds the lattice vector `shift`.
  static void tell(const cvm::rvector &from, const cvm::rvector &apart, const cvm::rvector &shift);

  // Whether an image has been taken with nobody watching, since the last call.
  static bool has_missed_image();

private:
  virtual void see(const cvm::rvector & /*from*/, const cvm::rvector & /*apart*/,
                   const cvm::rvector & /*shift*/)
  {
  }

  ImageWatcher *outer_;
};

// Those that the variable holds itself, and not through another.
const std::vector<std::shared_ptr<colvar::cvc>> &components_of(const colvar &variable);

// The lattice vector that brings `to` nearest to `from`.
cvm::rvector image_shift(const cvm::rvector &from, const cvm::rvector &to);

// What a component that takes images has besides Colvars' own members.
class Imaged {
public:
  explicit Imaged(ImageTally &tally);
  virtual ~Imaged() = default;

  // Adds the images of the forces that this force on its value has put on its atoms.
  virtual void tally(const colvarvalue &force) = 0;

protected:
  // For a function of its groups' centres.
  void tally_centres(const colvar::cvc &component, const colvarvalue &force);

  // For a sum over pairs: the images of its gradient, as it has just been computed.
  void keep_pairs(const colvar::cvc &component, const ForceMoment &images);
  void sum_pairs(const colvar::cvc &component, const std::function<void()> &stock_sum);
  void tally_pairs(const colvar::cvc &component, double force);

  ImageTally &tally_;
  std::string colvar_;

private:
  ForceMoment pair_images_;
  std::size_t steepest_atom_ = 0;
  cvm::rvector steepest_gradient_;
};

// A stock component that is a function of centres, or the base of any other that takes images.
template <class Stock> class WithImages : public Stock, public Imaged {
public:
  explicit WithImages(ImageTally &tally) : Imaged(tally) {}

  void calc_value() override
  {
    const ImageWatcher accounted_for;
    Stock::calc_value();
  }

  void calc_gradients() override
  {
    const ImageWatcher accounted_for;
    Stock::calc_gradients();
  }

  void apply_force(const colvarvalue &force) override
  {
    Stock::apply_force(force);
    tally(force);
  }

  void tally(const colvarvalue &force) override { tally_centres(*this, force); }
};

// coordNum or selfCoordNum.
template <class Stock> class PairsWithImages : public WithImages<Stock> {
public:
  using WithImages<Stock>::WithImages;

  void calc_value() override
  {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): it has a watcher of its own
    this->sum_pairs(*this, [this] { Stock::calc_value(); });
  }

  void tally(const colvarvalue &force) override
  {
    if (this->tolerance != 0 && !has_exact_tolerance_force)
      this->tally_.refuse(this->colvar_, "has a tolerance, whose gradient this Colvars gets wrong");
    this->tally_pairs(*this, force.real_value);
  }
};

using ComponentFactories = std::map<std::string, std::function<colvar::cvc *()>>;

// Makes all the components that take images, or that hold others, add to the tally.
void add_images_to(ComponentFactories &factories, ImageTally &tally);

} // namespace gpucoord
