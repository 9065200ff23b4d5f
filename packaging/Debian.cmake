# "cpack" in the build folder makes the packages ibwarden and libibwarden-dev.
set(CPACK_PACKAGE_CONTACT "ibwarden maintainers <ibwarden@maintainers.example>"
    CACHE STRING "The Maintainer field of the Debian packages")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianPolicy.cmake)
set(CPACK_IBWARDEN_DATE ${IBWARDEN_DATE})
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SOURCE ibwarden)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "InfiniBand subnet and QoS toolkit")

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME ibwarden)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION net)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "ibverbs-providers, openssh-client")
# Only suggested, because installing opensm starts a subnet manager.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "ibsim-utils, infiniband-diags, opensm, perftest, python3")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
    "ibwarden discovers a fabric, audits its links, turns a short policy into
OpenSM's QoS files, reads the ports back, sends traffic to prove that the
classes are isolated, and times subnet-manager failovers.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libibwarden-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
    "libfmt-dev, libibmad-dev, libibumad-dev, libyaml-cpp-dev, pkg-config, zlib1g-dev")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION
    "The static libraries, headers and CMake package with which a C++ program
sweeps an InfiniBand fabric or reads a saved one, and audits it.")

include(CPack)
