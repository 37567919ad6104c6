#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>

namespace certree {

namespace nb = nanobind;
using namespace nb::literals;

template <typename T, std::size_t Dimensions>
using Array = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using AnyArray = nb::ndarray<nb::ro>;  // keeps an array alive while the core views its memory

auto view(const auto& array) { return std::span(array.data(), array.size()); }

template <typename T>
auto copied(std::span<const T> values, std::size_t width) {
  return nb::ndarray<nb::numpy, const T>(values.data(), {values.size() / width, width})
      .cast(nb::rv_policy::copy);
}

}  // namespace certree
