#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "objectives/screen_kernel.hpp"
#include "objectives/squared_kernel.hpp"
#include "objectives/stump_kernel.hpp"

namespace certree {

struct Kernel {
  std::string name;
  ScanFunction* scan;
  ScreenFunction* screen;
  SquaredScanFunction* scan_squares;
};

// The kernels that this processor can run, fastest first.
inline std::vector<Kernel> supported_kernels() {
  std::vector<Kernel> kernels;
#if defined(CERTREE_X86_KERNELS)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    kernels.push_back({"avx512", avx512::scan_stumps, avx512::screen_stumps, avx512::scan_squares});
  }
  if (__builtin_cpu_supports("avx2"))
    kernels.push_back({"avx2", avx2::scan_stumps, avx2::screen_stumps, avx2::scan_squares});
#endif
  kernels.push_back(
      {"portable", portable::scan_stumps, portable::screen_stumps, portable::scan_squares});
  return kernels;
}

inline Kernel find_kernel(const std::string& name) {
  for (const Kernel& kernel : supported_kernels()) {
    if (kernel.name == name) return kernel;
  }
  throw std::invalid_argument("this processor cannot run the kernel " + name);
}

}  // namespace certree
