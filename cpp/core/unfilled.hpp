#pragma once

#include <memory>
#include <vector>

namespace certree {

template <typename T>
struct UnfilledAllocator : std::allocator<T> {
  template <typename Other>
  struct rebind {
    using other = UnfilledAllocator<Other>;
  };
  void construct(T* place) { ::new (place) T; }
};

// For lists that are sized for the worst case. Growing writes nothing, so the pages that a list
// does not reach take no memory.
template <typename T>
using UnfilledVector = std::vector<T, UnfilledAllocator<T>>;

}  // namespace certree
