find_package(SQLiteCpp REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.73)
ibwarden_part(monitor USES rollout audit formats report
              LIBRARIES SQLiteCpp PkgConfig::microhttpd Threads::Threads)
