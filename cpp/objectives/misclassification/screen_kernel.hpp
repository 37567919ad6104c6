#pragma once

#include "objectives/classes/screening.hpp"

namespace certree {

inline constexpr int kScreenScratchPerClass = 3 * kPassesPerScreen;
CERTREE_DECLARE_KERNEL(ScreenFunction, screen_stumps)

}  // namespace certree
