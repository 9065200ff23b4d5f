# Draws cases for verify's judge. The tests and the benchmark both run it.
add_executable(verdict-trial cases.cpp faults.cpp truth.cpp verdict_trial.cpp)
target_compile_definitions(verdict-trial PRIVATE IBWARDEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(verdict-trial PRIVATE ibwarden_verify test_support)

add_executable(packet-rate packet_rate.cpp)
target_link_libraries(packet-rate PRIVATE ibwarden_packets test_support)

set_target_properties(verdict-trial packet-rate PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
