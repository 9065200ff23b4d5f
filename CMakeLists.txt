cmake_minimum_required(VERSION 3.22)
project(ibwarden VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An InfiniBand subnet and QoS toolkit")
set(IBWARDEN_DATE 2026-12-25) # of that version

option(IBWARDEN_TESTS "Build the tests and the tools that they and the benchmarks use" OFF)
option(IBWARDEN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(IBWARDEN_PORTABLE "Link statically all but the C library and rdma-core; see scripts/portable" OFF)
option(IBWARDEN_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Parts.cmake)
include(GNUInstallDirs)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
if(IBWARDEN_PORTABLE)
  include(packaging/Portable.cmake)
else()
  include(cmake/Libraries.cmake)
endif()

# utfcpp's own CMake target changes its name between versions. Like date, it is only headers, so
# parts name it in $<BUILD_INTERFACE:...>, and users of the installed library do not need it.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(utfcpp INTERFACE IMPORTED)
target_include_directories(utfcpp INTERFACE ${UTFCPP_INCLUDE_DIR})

# CMake's own FindBoost is deprecated, and not every package of Boost's headers has a replacement.
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
add_library(Boost::headers INTERFACE IMPORTED)
target_include_directories(Boost::headers INTERFACE ${BOOST_INCLUDE_DIR})

ibwarden_add_subdirectories(src)
enable_testing()
if(IBWARDEN_TESTS)
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
include(packaging/Debian.cmake)
