// The part of the virial that periodic images make. Where a component takes the nearest image of a
// site, that site's force acts a lattice vector away from its position.
#pragma once

#include "colvars/run/virial.h"
#include "colvars/versions.h"

#include "colvarcomp.h"

namespace gpucoord {

// While it lives, it is told of each separation that Colvars forms on this thread.
class ImageWatcher {
public:
  // `apart` is the nearest image of the separation, and holds the lattice vector `shift`.
  using See = std::function<void(const cvm::rvector &from, const cvm::rvector &apart,
                                 const cvm::rvector &shift)>;

  explicit ImageWatcher(See see = {});
  ImageWatcher(const ImageWatcher &) = delete;
  ImageWatcher &operator=(const ImageWatcher &) = delete;
  ~ImageWatcher();

  static void tell(const cvm::rvector &from, const cvm::rvector &apart, const cvm::rvector &shift);

  // Whether an image has been taken with nobody watching, since the last call.
  static bool has_missed_image();

private:
  See see_;
  ImageWatcher *outer_;
};

inline const colvar &colvar_being_read() { return *cvm::main()->variables()->back(); }

// Those that the variable holds itself, and not through another.
const std::vector<std::shared_ptr<colvar::cvc>> &components_of(const colvar &variable);

inline bool is_fitted(const cvm::atom_group *group)
{
  return group->is_enabled(colvardeps::f_ag_center) || group->is_enabled(colvardeps::f_ag_rotate);
}

// The lattice vector that brings `to` nearest to `from`.
cvm::rvector image_shift(const cvm::rvector &from, const cvm::rvector &to);

// What a component that takes images has besides Colvars' own members.
class Imaged {
public:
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

  std::string colvar_ = colvar_being_read().name;

private:
  ForceMoment pair_images_;
  std::size_t steepest_atom_ = 0;
  cvm::rvector steepest_gradient_;
};

// A stock component that is a function of centres, or the base of any other that takes images.
template <class Stock> class WithImages : public Stock, public Imaged {
public:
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
  void calc_value() override
  {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): it has a watcher of its own
    this->sum_pairs(*this, [this] { Stock::calc_value(); });
  }

  void tally(const colvarvalue &force) override
  {
    if (this->tolerance != 0 && !has_exact_tolerance_force)
      virial_so_far().refuse(this->colvar_,
                             "has a tolerance, whose gradient this Colvars gets wrong");
    this->tally_pairs(*this, force.real_value);
  }
};

class InverseDistance : public WithImages<colvar::distance_inv> {
public:
  void calc_value() override;
  void tally(const colvarvalue &force) override { tally_pairs(*this, force.real_value); }
};

class HydrogenBond : public WithImages<colvar::h_bond> {
public:
  void tally(const colvarvalue &force) override;
};

using ComponentFactories = std::map<std::string, std::function<colvar::cvc *()>>;

// Makes all the components that take images, or that hold others, add them to virial_so_far().
void add_images_to(ComponentFactories &factories);

} // namespace gpucoord
