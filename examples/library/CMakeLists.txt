cmake_minimum_required(VERSION 3.22)
project(slow_links LANGUAGES CXX)

find_package(ibwarden 0.1 REQUIRED)

add_executable(slow-links slow_links.cpp)
target_link_libraries(slow-links PRIVATE ibwarden::ibwarden)
