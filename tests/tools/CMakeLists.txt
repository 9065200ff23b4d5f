pkg_check_modules(MAD REQUIRED IMPORTED_TARGET libibmad libibumad)

add_executable(reset-sl2vl reset_sl2vl.cpp)
target_link_libraries(reset-sl2vl PRIVATE PkgConfig::MAD)
set_target_properties(reset-sl2vl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Preloaded into ibsim, which no sanitizer runtime is in.
if(IBWARDEN_TESTS AND NOT IBWARDEN_SANITIZE)
  add_library(firmware_delay MODULE firmware_delay.cpp)
  target_compile_options(firmware_delay PRIVATE -U_FORTIFY_SOURCE)
  set_target_properties(firmware_delay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

if(IBWARDEN_TESTS AND NOT IBWARDEN_SANITIZE)
  add_library(varied_ports MODULE varied_ports.cpp)
  target_compile_options(varied_ports PRIVATE -U_FORTIFY_SOURCE)
  set_target_properties(varied_ports PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()

# Preloaded into dcb, which no sanitizer runtime is in either.
if(IBWARDEN_TESTS)
  add_library(fake_dcb MODULE fake_dcb.cpp)
  target_compile_options(fake_dcb PRIVATE -fno-sanitize=all)
  target_link_options(fake_dcb PRIVATE -fno-sanitize=all)
  target_link_libraries(fake_dcb PRIVATE mnl)
  set_target_properties(fake_dcb PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
