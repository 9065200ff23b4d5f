pkg_check_modules(MAD REQUIRED IMPORTED_TARGET libibmad libibumad)

add_executable(reset-sl2vl reset_sl2vl.cpp)
target_link_libraries(reset-sl2vl PRIVATE PkgConfig::MAD)
set_target_properties(reset-sl2vl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(wire wire.cpp)
target_link_libraries(wire PRIVATE PkgConfig::MAD)
set_target_properties(wire PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(fake-history fake_history.cpp)
target_link_libraries(fake-history PRIVATE ibwarden_monitor test_support)
set_target_properties(fake-history PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(open_umad _ZN8ibwarden3mad9open_umadERKNS0_10PortChoiceE)
add_executable(ibwarden-on-fake on_fake.cpp ${PROJECT_SOURCE_DIR}/src/cli/main.cpp)
target_compile_definitions(ibwarden-on-fake PRIVATE OPEN_UMAD="${open_umad}")
target_link_options(ibwarden-on-fake PRIVATE -Wl,--wrap=${open_umad})
target_link_libraries(ibwarden-on-fake PRIVATE ibwarden_cli test_support)
set_target_properties(ibwarden-on-fake PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(fake-site fake_site.cpp)
target_link_libraries(fake-site PRIVATE ibwarden_sweep ibwarden_formats test_support)
set_target_properties(fake-site PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(drive-agents drive_agents.cpp)
target_compile_definitions(drive-agents PRIVATE IBWARDEN_VERSION="${PROJECT_VERSION}")
target_include_directories(drive-agents PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(drive-agents PRIVATE ibwarden_verify)
set_target_properties(drive-agents PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(join-group join_group.cpp)
target_link_libraries(join-group PRIVATE PkgConfig::MAD)
set_target_properties(join-group PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# These are preloaded into other programs, which have no sanitizer runtime.
if(NOT IBWARDEN_SANITIZE)
  foreach(tool fake_dcb firmware_delay kill_at_step manager_quirks strict_umad varied_ports)
    add_library(${tool} MODULE ${tool}.cpp)
    target_compile_options(${tool} PRIVATE -U_FORTIFY_SOURCE)
    set_target_properties(${tool} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endforeach()
  target_link_libraries(fake_dcb PRIVATE mnl)
  # glibc 2.41 declares that poll() only writes its array, so g++ warns when our poll() reads it.
  target_compile_options(strict_umad PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
