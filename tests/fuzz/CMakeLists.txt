# One program holds every target, so that the parts are linked once. scripts/fuzz runs it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(IBWARDEN_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(null_device ${PROJECT_SOURCE_DIR}/tests/tools/null_device.cpp)
  add_executable(fuzzer ${sources} ${null_device})
  set_source_files_properties(${null_device} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL ${sources}) # only for the linter to find
endif()
target_compile_definitions(fuzzer PRIVATE IBWARDEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzzer PRIVATE test_support ibwarden_host ibwarden_monitor ibwarden_perf
                                     ibwarden_sm ibwarden_fleet)
