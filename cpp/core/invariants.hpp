#pragma once

#include <cstdio>
#include <cstdlib>

// Checks an invariant in a build with sanitizers. Other builds compile the condition, so that it
// stays valid code, but never evaluate it.
#if defined(CERTREE_SANITIZE)
#define CERTREE_ASSERT(condition)                                                                \
  ((condition)                                                                                   \
       ? void()                                                                                  \
       : (std::fprintf(stderr, "%s:%d: broken invariant: %s\n", __FILE__, __LINE__, #condition), \
          std::abort()))
#else
#define CERTREE_ASSERT(condition) void(false && (condition))
#endif
