#pragma once

#include <cstdio>
#include <cstdlib>

namespace certree {

#if defined(CERTREE_SANITIZE)
inline constexpr bool kChecksInvariants = true;
#else
inline constexpr bool kChecksInvariants = false;
#endif

[[noreturn]] inline void invariant_failed(const char* file, int line, const char* condition) {
  std::fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, condition);
  std::abort();
}

// Checks an invariant in a build with sanitizers. Other builds never evaluate the condition.
#define CERTREE_ASSERT(condition) \
  (!kChecksInvariants || (condition) ? void() : invariant_failed(__FILE__, __LINE__, #condition))

}  // namespace certree
