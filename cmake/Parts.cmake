# Adds every folder below FOLDER that has a CMakeLists.txt.
function(ibwarden_add_subdirectories folder)
  file(GLOB lists CONFIGURE_DEPENDS ${folder}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(child ${list} DIRECTORY)
    add_subdirectory(${child})
  endforeach()
endfunction()

# ibwarden_part(NAME [USES part...] [LIBRARIES target...])
#
# Makes the library ibwarden_NAME from the sources in this folder and below.
# LIBRARIES are private: their headers stay out of include/.
function(ibwarden_part name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM ARG_USES PREPEND ibwarden_)
  add_library(ibwarden_${name} STATIC ${sources})
  target_include_directories(ibwarden_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(ibwarden_${name} PUBLIC fmt::fmt ${ARG_USES} PRIVATE ${ARG_LIBRARIES})
endfunction()
