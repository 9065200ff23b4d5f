# The tests link the null device ahead of libibverbs. Integration tests and benchmarks preload it.
add_library(null_device SHARED ${PROJECT_SOURCE_DIR}/tests/tools/null_device.cpp)
set_target_properties(null_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
ibwarden_unit_tests(traffic)
target_sources(traffic_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/tools/null_device.cpp)
set_source_files_properties(${PROJECT_SOURCE_DIR}/tests/tools/null_device.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
