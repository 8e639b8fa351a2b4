// PLUMED 2.10's matrices, folded into sums over pairs.
#pragma once

#include "plumed/translate/source.h"

namespace gpucoord {

// CONTACT_MATRIX or DISTANCE_MATRIX.
TranslatedAction matrix_of_groups(PlumedSource &source);
TranslatedAction as_matrix(PlumedSource &source, SiteMatrix matrix);

// From a label, or from label.w, label.x and so on. Empty if it is something else that we have.
std::optional<SiteMatrix> matrix_argument(PlumedSource &source, const std::string &name);
// What several matrices have in common, without an element. Throws if they don't go together.
SiteMatrix shared_by(const std::vector<SiteMatrix> &matrices);

// Adds the sum of each row, with its elements times the values of a vector if there is one.
int add_row_sums(PlumedSource &source, const SiteMatrix &matrix,
                 const std::optional<Graph> &vector = {});

} // namespace gpucoord
