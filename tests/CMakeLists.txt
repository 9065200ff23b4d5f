find_package(GTest REQUIRED)
add_custom_target(unit_tests)

# ibwarden_unit_tests(PART [target...]) makes build/tests/PART_test from this folder's sources.
function(ibwarden_unit_tests part)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${part}_test ${sources})
  set_target_properties(${part}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Optimising the tests themselves would cost more time than it saves.
  target_compile_options(${part}_test PRIVATE -O0)
  target_compile_definitions(${part}_test PRIVATE IBWARDEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(${part}_test PRIVATE ${PROJECT_SOURCE_DIR}/src/${part})
  target_link_libraries(${part}_test PRIVATE ibwarden_${part} test_support ${ARGN}
                                             GTest::gmock GTest::gtest_main)
  add_dependencies(unit_tests ${part}_test)
  add_test(NAME ${part} COMMAND ${part}_test)
endfunction()

add_subdirectory(support)
add_subdirectory(tools)
ibwarden_add_subdirectories(unit)
add_subdirectory(fuzz)
if(NOT IBWARDEN_SANITIZE)
  add_subdirectory(trial)
endif()

# For the linter to find. A test builds it against the installed library.
add_library(example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/library/slow_links.cpp)
target_link_libraries(example PRIVATE ibwarden_audit)
