#pragma once

#include <string>
#include <vector>

#include "objectives/stump_kernel.hpp"

namespace certree {

struct Kernel {
  std::string name;
  ScanFunction* scan;
};

// The kernels that this processor can run, fastest first. All give the same answers.
inline std::vector<Kernel> supported_kernels() {
  std::vector<Kernel> kernels;
#if defined(CERTREE_X86_KERNELS)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    kernels.push_back({"avx512", avx512::scan_stumps});
  }
  if (__builtin_cpu_supports("avx2")) kernels.push_back({"avx2", avx2::scan_stumps});
#endif
  kernels.push_back({"portable", portable::scan_stumps});
  return kernels;
}

}  // namespace certree
