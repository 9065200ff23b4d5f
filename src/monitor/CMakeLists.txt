find_package(SQLite3 REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.73)
ibwarden_part(monitor USES rollout audit formats report
              LIBRARIES SQLite::SQLite3 PkgConfig::microhttpd Threads::Threads)
