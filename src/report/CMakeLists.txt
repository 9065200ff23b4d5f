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

read_assets(page_style page.css charts.css map.css inspector.css print.css)
read_assets(page_script dom.js page.js)
read_assets(fabric_script fabric.js viewport.js map.js inspector.js spellings.js search.js keys.js
                          view.js)
read_assets(live_script live.js)
read_assets(start_script start.js)
read_assets(verdicts_style verdicts.css)
read_assets(verdicts_script verdicts.js)

# d3-zoom moves the map. The modules that it needs come before it.
find_path(D3_MODULES d3-zoom/dist/d3-zoom.min.js
          PATHS /usr/share/nodejs /usr/lib/nodejs ${PROJECT_BINARY_DIR}/node_modules
          DOC "The folder of d3-zoom and the other modules of D3 (Debian: node-d3-zoom)" REQUIRED)
set(zoom_library "")
foreach(name color dispatch ease interpolate selection timer transition drag zoom)
  set(module ${D3_MODULES}/d3-${name}/dist/d3-${name}.min.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${module})
  file(READ ${module} text)
  string(APPEND zoom_library "R\"asset(${text})asset\",\n")
endforeach()
# Every page is a copy of them, so it carries their notice.
file(READ ${PROJECT_SOURCE_DIR}/packaging/copyright copyright)
string(REGEX MATCH "Copyright: [^\n]*Mike Bostock.*" zoom_licence "${copyright}")

configure_file(html/page_assets.hpp.in page_assets.hpp @ONLY)
target_include_directories(ibwarden_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
