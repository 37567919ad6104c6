#pragma once

#include <cmath>

#include "core/cost.hpp"

namespace certree {

// Half the Poisson deviance of a prediction p for a target y: y log(y / p) - y + p.
inline Cost half_deviance(double y, double p) {
  if (y == 0) return p;
  const double u = (p - y) / y;
  if (std::abs(u) > 0x1p-6) return p - y + y * std::log(y / p);
  // There the terms would cancel. This is the series of u - log(1 + u).
  double sum = 0;
  for (int power = 10; power >= 2; --power) sum = 1.0 / power - u * sum;
  return y * u * u * sum;
}

// The exposure, mean rate and loss of a set of rows. Losses are only ever added, so they stay
// accurate to their last few digits however large the counts are.
struct Rates {
  double exposure = 0, rate = 0;
  Cost loss = 0;

  friend Rates operator+(const Rates& a, const Rates& b) {
    const Rates &light = a.exposure < b.exposure ? a : b, &heavy = &light == &a ? b : a;
    if (light.exposure == 0) return heavy;
    const double exposure = a.exposure + b.exposure;
    const double rate = heavy.rate + (light.rate - heavy.rate) * (light.exposure / exposure);
    return {exposure, rate,
            a.loss + b.loss + a.exposure * half_deviance(a.rate, rate) +
                b.exposure * half_deviance(b.rate, rate)};
  }
};

}  // namespace certree
