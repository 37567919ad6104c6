#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>

// What the files of bindings share.

namespace certree {

namespace nb = nanobind;

template <typename T, std::size_t Dimensions>
using Array = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Held = nb::ndarray<nb::ro>;

auto view(const auto& array) { return std::span(array.data(), array.size()); }

void bind_dilemma(nb::module_& module);
void bind_growth(nb::module_& module);
void bind_objectives(nb::module_& module);
void bind_routing(nb::module_& module);
void bind_search(nb::module_& module);

}  // namespace certree
