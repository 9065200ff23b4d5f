find_package(CLI11 REQUIRED)

file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include/ibwarden
     ${PROJECT_SOURCE_DIR}/include/ibwarden/*)
ibwarden_part(cli USES ${parts} LIBRARIES CLI11::CLI11)
target_compile_definitions(ibwarden_cli PRIVATE IBWARDEN_VERSION="${PROJECT_VERSION}"
                                                IBWARDEN_DATE="${IBWARDEN_DATE}")
# CLI11 is slow to compile and runs once, so it gets a unit of its own, unoptimised.
set_source_files_properties(parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

add_executable(ibwarden main.cpp)
set_target_properties(ibwarden PROPERTIES UNITY_BUILD OFF)
target_link_libraries(ibwarden PRIVATE ibwarden_cli)
