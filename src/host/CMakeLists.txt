pkg_check_modules(host_libraries REQUIRED IMPORTED_TARGET GLOBAL libibverbs libmnl hwloc)
ibwarden_part(host USES qos LIBRARIES PkgConfig::host_libraries Threads::Threads)
