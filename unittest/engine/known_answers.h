#pragma once

#include "support/oracle.h"

namespace engine_test {

// The oracle takes most of the tests' time, and each target asks it the same questions.
oracle::Answer known_answer(const oracle::System &system, const std::string &definition);

} // namespace engine_test
