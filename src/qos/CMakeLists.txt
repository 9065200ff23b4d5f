find_package(yaml-cpp REQUIRED)
# The target gained its namespace in yaml-cpp 0.8.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
ibwarden_part(qos USES fabric LIBRARIES yaml-cpp::yaml-cpp)
