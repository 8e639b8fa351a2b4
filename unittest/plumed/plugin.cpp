// A user's plugin for PLUMED, as test_plumed_audit.py loads it.
#include "colvar/Colvar.h"
#include "config/version.h"
#include "core/ActionRegister.h"
#include "function/Function.h"

#include <cstdlib>

namespace PLMD {

// The sum of its arguments. For all that we know, it might read anything of them.
class Stranger : public function::Function {
public:
  static void registerKeywords(Keywords &keys) // NOLINT(readability-identifier-naming)
  {
    Function::registerKeywords(keys);
    keys.use("ARG");
  }

  explicit Stranger(const ActionOptions &options) : Action(options), Function(options)
  {
    addValueWithDerivatives();
    setNotPeriodic();
  }

  void calculate() override { setValue(getArgument(0)); }
};
PLUMED_REGISTER_ACTION(Stranger, "STRANGER")

#if PLUMED_VERSION_MINOR >= 10
// A copy of COORDINATION for SWITCH={GAUSSIAN R_0=0.3}, with the change that $CHANGE names.
class Copy : public Colvar {
public:
  static void registerKeywords(Keywords &keys) // NOLINT(readability-identifier-naming)
  {
    Colvar::registerKeywords(keys);
    keys.add("atoms", "GROUPA", "the centres");
    keys.add("atoms", "GROUPB", "their neighbours");
    keys.add("compulsory", "SWITCH", "not read");
    keys.setValueDescription("the sum");
  }

  explicit Copy(const ActionOptions &options) : PLUMED_COLVAR_INIT(options)
  {
    std::vector<AtomNumber> atoms;
    std::vector<AtomNumber> neighbors;
    std::string ignored;
    parseAtomList("GROUPA", atoms);
    parseAtomList("GROUPB", neighbors);
    parse("SWITCH", ignored);
    checkRead();
    centres_ = atoms.size();
    atoms.insert(atoms.end(), neighbors.begin(), neighbors.end());
    addValueWithDerivatives();
    setNotPeriodic();
    requestAtoms(atoms);
  }

  void calculate() override
  {
    double sum = 0;
    for (unsigned i = 0; i < centres_; ++i) {
      for (unsigned j = centres_; j < getNumberOfAtoms(); ++j) {
        const Vector d = pbcDistance(getPosition(i), getPosition(j));
        // This term cancels between the opposite neighbours of a lattice.
        const double skew = change_ == "skewed" ? 0.1 : 0;
        const double bell = std::exp(-d.modulo2() / 0.18) * (change_ == "scaled" ? 1.001 : 1);
        sum += bell * (1 + skew * d[0]);
        Vector slope = d * (-bell * (1 + skew * d[0]) / 0.09) + Vector(bell * skew, 0, 0);
        if (change_ == "weak") slope *= 0.5;
        setAtomsDerivatives(i, -1.0 * slope);
        setAtomsDerivatives(j, slope);
      }
    }
    setValue(sum);
  }

private:
  std::string change_ = std::getenv("CHANGE");
  unsigned centres_;
};
PLUMED_REGISTER_ACTION(Copy, "COORDINATION")
#endif

} // namespace PLMD
