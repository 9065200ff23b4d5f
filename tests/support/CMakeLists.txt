add_library(test_support STATIC builder.cpp fake_attributes.cpp fake_hardware.cpp fake_subnet.cpp random_fabric.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC ibwarden_fabric)
target_compile_options(test_support PRIVATE -O0)
