pkg_check_modules(MAD REQUIRED IMPORTED_TARGET libibmad libibumad)
ibwarden_part(mad USES fabric LIBRARIES PkgConfig::MAD)
