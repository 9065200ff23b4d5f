# The component "runtime" is the program with what it ships, and "library" is for programmers.
include(CMakePackageConfigHelpers)

# The program writes its own man pages and completions.
set(generated ${PROJECT_BINARY_DIR}/share)
add_custom_command(
  OUTPUT ${generated}/ibwarden ${generated}/_ibwarden
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${generated}
  COMMAND ibwarden manual -o ${generated}/man
  COMMAND ibwarden completion bash >${generated}/ibwarden
  COMMAND ibwarden completion zsh >${generated}/_ibwarden
  DEPENDS ibwarden)
add_custom_target(reference ALL DEPENDS ${generated}/ibwarden)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS ibwarden)
install(DIRECTORY ${generated}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR})
install(FILES man/ibwarden-policy.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES ${generated}/ibwarden DESTINATION ${data}/bash-completion/completions)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY examples monitoring policies schemas DESTINATION ${data}/ibwarden
        PATTERN start EXCLUDE)
install(PROGRAMS examples/site/start DESTINATION ${data}/ibwarden/examples/site)
install(PROGRAMS scripts/hardware-check DESTINATION ${data}/ibwarden/scripts)
install(DIRECTORY scripts/lib/hardware_check DESTINATION ${data}/ibwarden/scripts/lib
        PATTERN __pycache__ EXCLUDE)

# What depends on the prefix is settled while installing, since --prefix may change it. Debian's
# zsh reads vendor-completions under /usr. Other prefixes and RHEL's zsh use site-functions.
file(GLOB units CONFIGURE_DEPENDS systemd/*.service)
install(CODE "
  set(units \"${units}\")
  set(bindir \"${CMAKE_INSTALL_BINDIR}\")
  set(datadir \"${data}\")
  set(portable \"${IBWARDEN_PORTABLE}\")
  set(generated \"${generated}\")
  set(licence \"${PROJECT_SOURCE_DIR}/LICENSE\")
  set(docdir \"${CMAKE_INSTALL_DOCDIR}\")")
install(SCRIPT cmake/InstallByPrefix.cmake)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ibwarden)
set(parts os text fabric mad sweep formats tenants qos audit report)
add_library(ibwarden_library INTERFACE)
set_target_properties(ibwarden_library PROPERTIES EXPORT_NAME ibwarden)
target_compile_features(ibwarden_library INTERFACE cxx_std_20)
foreach(part IN LISTS parts)
  target_link_libraries(ibwarden_library INTERFACE ibwarden_${part})
  install(TARGETS ibwarden_${part} EXPORT targets COMPONENT library
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ibwarden/${part} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ibwarden
          COMPONENT library)
endforeach()
install(TARGETS ibwarden_library EXPORT targets COMPONENT library)
install(EXPORT targets NAMESPACE ibwarden:: FILE ibwarden-targets.cmake DESTINATION ${package}
        COMPONENT library)
# Later releases keep the public headers working, but not the binary interface.
write_basic_package_version_file(ibwarden-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ibwarden-config.cmake ${PROJECT_BINARY_DIR}/ibwarden-config-version.cmake
        DESTINATION ${package} COMPONENT library)
