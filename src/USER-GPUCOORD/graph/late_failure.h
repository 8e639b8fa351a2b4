// Spares the end of a steady step an all-reduce that would only say that no rank has failed.
//
// A rank that fails after a step's last all-reduce keeps quiet, and reports at the next one. It
// knows which was the last from an earlier call that did the same work.
#pragma once

#include "core/communicator.h"

#include <exception>
#include <utility>

namespace gpucoord {

class LateFailure {
public:
  explicit LateFailure(Communicator &ranks) : ranks_(ranks) {}

  // The number of all-reduces in the work has changed.
  void forget_all_reduces() { known_ = false; }

  // False if the work has failed on this rank, and the others don't know yet.
  template <class Work> bool run(bool may_be_late, const Work &work)
  {
    is_open_ = may_be_late && known_ && ranks_.size() > 1;
    const long before = ranks_.all_reduces();
    try {
      rethrow();
      work();
    } catch (const SharedFailure &) {
      throw;
    } catch (...) {
      if (!is_open_ || ranks_.all_reduces() - before != all_reduces_) throw;
      kept_ = std::current_exception();
      return false;
    }
    all_reduces_ = ranks_.all_reduces() - before;
    known_ = true;
    if (!is_open_) ranks_.agree();
    return true;
  }

  // For work ahead of a step, which has no all-reduce and must not start one. False as above.
  template <class Work> bool run_ahead(const Work &work)
  {
    is_open_ = true;
    try {
      if (!kept_) work();
    } catch (...) {
      kept_ = std::current_exception();
    }
    return !kept_;
  }

  // An all-reduce must follow this.
  void rethrow()
  {
    if (kept_) std::rethrow_exception(std::exchange(kept_, nullptr));
  }

  // Makes sure that no rank has kept a failure. Collective.
  void confirm()
  {
    if (!std::exchange(is_open_, false)) return;
    rethrow();
    ranks_.agree();
  }

private:
  Communicator &ranks_;
  bool known_ = false;
  bool is_open_ = false;
  long all_reduces_ = 0;
  std::exception_ptr kept_;
};

} // namespace gpucoord
