# Gives the target ibwarden::ibwarden. The libraries are static, so it needs what they use.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(ZLIB)
find_dependency(yaml-cpp)
find_dependency(PkgConfig)
pkg_check_modules(MAD REQUIRED QUIET IMPORTED_TARGET libibmad libibumad)

include("${CMAKE_CURRENT_LIST_DIR}/ibwarden-targets.cmake")
