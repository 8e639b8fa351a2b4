// An *operation* makes an array from those of its inputs. An array gives each of its sites a value
// and a weight, and perhaps a vector. An operation is a struct of its parameters, with:
//
//   auto tied()                       the parameters, to compare
//   void describe(made, inputs)       corrects the traits, which start as its first input's, and
//                                     throws if the inputs don't suit it
//   std::string words(inputs)         what it makes, for the log
//   std::unique_ptr<Node> make_node(setup)
//
// The file ops/NAME.h ends in `registered::NAME`, the List of its kernels. The build finds it
// there.
#pragma once

#include "ops/base/node.h"

#include <string>
#include <vector>

namespace gpucoord {

// What is known of an array before there are any atoms.
struct Traits {
  int sites = -1; // The node that they come from.
  bool excludes_molecules = false;
  int vector_width = 0; // Zero without a vector.
  bool has_weights = false;
  bool values_have_slope = false; // Otherwise they change only in steps.
  bool weights_have_slope = false;

  // Of this node alone.
  struct Own {
    bool is_sites = false;
    bool is_plain = false; // A sum of a pair function, whose inputs are bare sites.
    bool is_length = false;
    std::size_t listed_pairs = 0;
    std::size_t table_size = 0;     // Numbers that each bond is compared with.
    const char *why_last = nullptr; // Why no other node can take it.
    const char *citation = nullptr; // The method, and its paper.
  } own;

  // Of it and of all that it is made from.
  double cutoff = 0;
  double bond_reach = 0; // Of bonds that would be wrong if only their nearest images counted.
  bool has_axes = false; // A turn of all atoms would change it.
  bool has_formula = false;
  bool needs_ids = false;
  bool periodic = true;
};

using InputTraits = std::vector<Traits>;
using InputNames = std::vector<std::string>;

} // namespace gpucoord
