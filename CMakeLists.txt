cmake_minimum_required(VERSION 3.24)
project(certree LANGUAGES CXX)

set(CERTREE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

add_library(core_options INTERFACE)
target_include_directories(core_options INTERFACE cpp)
target_compile_options(core_options INTERFACE -Wall -Wextra -Wpedantic)
if(CERTREE_SANITIZE)
  # This definition switches on the assertions of cpp/core/invariants.hpp.
  target_compile_definitions(core_options INTERFACE CERTREE_SANITIZE)
  target_compile_options(core_options INTERFACE
    -fsanitize=${CERTREE_SANITIZE} -fno-sanitize-recover=all -g -D_GLIBCXX_ASSERTIONS)
  target_link_options(core_options INTERFACE -fsanitize=${CERTREE_SANITIZE})
endif()

# A file named *_kernel.cpp is compiled once for each instruction set, and any other file once.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cpp/*_kernel.cpp)
list(REMOVE_ITEM sources ${kernels})

# STABLE_ABI takes effect from Python 3.12, where one wheel then serves every later version.
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE core_options)
# The loops over rows are a few instructions each.
target_compile_options(_core PRIVATE -funroll-loops)
# These loops are over a few targets: too short to unroll. The flag links no OpenMP library.
set_source_files_properties(
  cpp/growth/cut_search.cpp
  cpp/objectives/squared_error/squared_scanner.cpp
  cpp/objectives/squared_error/squared_stumps.cpp
  PROPERTIES COMPILE_OPTIONS -fno-unroll-loops)
target_compile_options(_core PRIVATE -fopenmp-simd)
# The Python export repeats this arithmetic, and a fused multiply-add could break a tie another way.
set_source_files_properties(cpp/projection/direct.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-unroll-loops;-ffp-contract=off")

# Only the kernels are built for wider vectors, so the rest runs on any processor.
function(add_kernel name)
  add_library(kernel_${name} OBJECT ${kernels})
  target_compile_definitions(kernel_${name} PRIVATE CERTREE_KERNEL=${name})
  target_compile_options(kernel_${name} PRIVATE ${ARGN})
  target_link_libraries(kernel_${name} PRIVATE core_options)
  target_link_libraries(_core PRIVATE kernel_${name})
endfunction()

add_kernel(portable)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" CERTREE_IS_X86)
if(CERTREE_IS_X86)
  add_kernel(avx2 -mavx2)
  add_kernel(avx512 -mavx512bw -mavx512vl -mavx512vpopcntdq)
  # Bit sets are counted throughout the search, and projections round to whole numbers. Intel's
  # processors since 2008, and AMD's since 2011, have an instruction for each.
  target_compile_options(_core PRIVATE -mpopcnt -msse4.1)
  target_compile_definitions(_core PRIVATE CERTREE_X86_KERNELS)
endif()

install(TARGETS _core LIBRARY DESTINATION certree)
