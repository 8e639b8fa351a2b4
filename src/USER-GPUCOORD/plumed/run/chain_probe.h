#pragma once

namespace gpucoord {

// Whether the loaded PLUMED joins a centre's atoms in the order of their list after MOLINFO WHOLE.
// Some versions follow the structure instead.
bool chains_in_list_order();

} // namespace gpucoord
