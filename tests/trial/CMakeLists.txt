# Draws cases for verify's judge, and fabrics for the tests of many hosts. The tests and the
# benchmarks both run these.
add_library(trial_cases STATIC cases.cpp faults.cpp fleet_cases.cpp truth.cpp)
target_compile_definitions(trial_cases PRIVATE IBWARDEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(trial_cases PUBLIC ibwarden_fleet test_support)

add_executable(verdict-trial verdict_trial.cpp)
target_link_libraries(verdict-trial PRIVATE trial_cases)

add_executable(fleet-trial fleet_trial.cpp)
target_link_libraries(fleet-trial PRIVATE trial_cases)

add_executable(packet-rate packet_rate.cpp)
target_link_libraries(packet-rate PRIVATE ibwarden_packets test_support)

set_target_properties(verdict-trial fleet-trial packet-rate PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
