# The libraries that are not only headers, apart from rdma-core, as the system has them.
# packaging/Portable.cmake gives the same targets as static libraries.
find_package(fmt REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(netlink REQUIRED IMPORTED_TARGET libnl-3.0)
