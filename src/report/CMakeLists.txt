ibwarden_part(report USES fabric)

# The page's style and scripts become strings in page_assets.hpp. The scripts share one scope.
function(read_assets variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/assets/${name})
    file(READ html/assets/${name} text)
    string(APPEND all "${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

read_assets(page_style page.css charts.css map.css)
read_assets(page_script fabric.js map.js inspector.js search.js start.js)
configure_file(html/page_assets.hpp.in page_assets.hpp @ONLY)
target_include_directories(ibwarden_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
