#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace certree {

// The instruction sets whose kernels this processor can run, fastest first.
inline std::vector<std::string> supported_kernels() {
  std::vector<std::string> names;
#if defined(CERTREE_X86_KERNELS)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vpopcntdq")) {
    names.push_back("avx512");
  }
  if (__builtin_cpu_supports("avx2")) names.push_back("avx2");
#endif
  names.push_back("portable");
  return names;
}

template <typename Function>
Function* choose_kernel(const std::string& name, Function* portable, Function* avx2 = nullptr,
                        Function* avx512 = nullptr) {
  if (std::ranges::count(supported_kernels(), name) == 0) {
    throw std::invalid_argument("this processor cannot run the kernel " + name);
  }
  return name == "avx512" ? avx512 : name == "avx2" ? avx2 : portable;
}

// The copies of a kernel that this build has, as arguments for `choose_kernel`.
#if defined(CERTREE_X86_KERNELS)
#define CERTREE_COPIES_OF(kernel) portable::kernel, avx2::kernel, avx512::kernel
#else
#define CERTREE_COPIES_OF(kernel) portable::kernel
#endif

}  // namespace certree
