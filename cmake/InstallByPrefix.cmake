# Runs while installing. Install.cmake sets the variables.
foreach(folder bindir datadir docdir)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
endforeach()

foreach(unit IN LISTS units)
  get_filename_component(name "${unit}" NAME)
  file(READ "${unit}" content)
  string(REPLACE "/usr/bin/ibwarden" "${bindir}/ibwarden" content "${content}")
  file(WRITE "${generated}/${name}" "${content}")
  file(INSTALL "${generated}/${name}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/systemd/system")
endforeach()

if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND NOT portable)
  file(INSTALL "${generated}/_ibwarden" DESTINATION "${datadir}/zsh/vendor-completions")
else()
  file(INSTALL "${generated}/_ibwarden" DESTINATION "${datadir}/zsh/site-functions")
endif()
file(INSTALL "${licence}" DESTINATION "${docdir}")
