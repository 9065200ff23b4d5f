pkg_check_modules(host_verbs REQUIRED IMPORTED_TARGET GLOBAL libibverbs)
ibwarden_part(host USES qos LIBRARIES PkgConfig::host_verbs PkgConfig::netlink Threads::Threads)
