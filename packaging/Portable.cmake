# The libraries of cmake/Libraries.cmake, linked into the program. scripts/portable sets
# CMAKE_PREFIX_PATH to a conda-forge environment, whose compiler links against glibc 2.28.

# The site's libibverbs loads its own libnl, and must not get ours, so none of these is exported.
add_link_options(-static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,--as-needed)

function(ibwarden_static_library target library header)
  string(MAKE_C_IDENTIFIER ${target} key)
  find_library(${key}_archive lib${library}.a REQUIRED ${ARGN})
  find_path(${key}_headers ${header} PATH_SUFFIXES libnl3 REQUIRED ${ARGN})
  add_library(${target} STATIC IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${key}_archive})
  target_include_directories(${target} INTERFACE ${${key}_headers})
endfunction()

find_path(fmt_headers fmt/format.h REQUIRED)
foreach(target fmt::fmt fmt::fmt-header-only)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${fmt_headers})
  target_compile_definitions(${target} INTERFACE FMT_HEADER_ONLY)
endforeach()

ibwarden_static_library(ZLIB::ZLIB z zlib.h)
ibwarden_static_library(yaml-cpp::yaml-cpp yaml-cpp yaml-cpp/yaml.h)
ibwarden_static_library(PkgConfig::netlink nl-3 netlink/netlink.h)

# conda-forge has no static SQLite, so scripts/portable copies Debian's into a folder of its own.
# If Debian's needed a newer C library than 2.28, linking would fail.
set(debian PATHS ${PROJECT_BINARY_DIR}/sqlite NO_DEFAULT_PATH)
ibwarden_static_library(sqlite3 sqlite3 sqlite3.h ${debian})
ibwarden_static_library(SQLiteCpp SQLiteCpp SQLiteCpp/SQLiteCpp.h ${debian})
add_library(single_threaded STATIC ${CMAKE_CURRENT_LIST_DIR}/single_threaded.cpp)
target_link_libraries(SQLiteCpp INTERFACE sqlite3 single_threaded Threads::Threads ${CMAKE_DL_LIBS})
