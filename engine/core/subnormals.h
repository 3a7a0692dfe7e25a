#pragma once

#include <cstdint>

namespace tracescope::inline engine {

/// While one lives, this thread's arithmetic reads subnormal floats as zero, and gives zero in place of a subnormal
/// result. TensorFlow runs every kernel so, and it decides where log(exp(-95)) and its like become infinite. Copying a
/// value does not change it. May be nested. Has an effect on x86-64 and arm64 only.
class FlushedSubnormals {
 public:
  FlushedSubnormals();
  ~FlushedSubnormals();
  FlushedSubnormals(const FlushedSubnormals&) = delete;
  FlushedSubnormals& operator=(const FlushedSubnormals&) = delete;

 private:
  uint64_t previous_mode_;
};

}  // namespace tracescope::inline engine
