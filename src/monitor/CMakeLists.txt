find_package(SQLite3 REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
ibwarden_part(monitor USES rollout audit formats report
              LIBRARIES SQLite::SQLite3 PkgConfig::httplib Threads::Threads)
# cpp-httplib's header is slow to compile and only glue uses it, so it gets a unit of its own.
set_source_files_properties(http/protocol.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -O0)
