pkg_check_modules(verbs REQUIRED IMPORTED_TARGET GLOBAL libibverbs librdmacm)
ibwarden_part(traffic USES packets LIBRARIES PkgConfig::verbs Threads::Threads)
