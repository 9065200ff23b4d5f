# Runs between staging and packing, and does what Debian's policy asks beyond "cmake --install".
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

execute_process(COMMAND date -uR -d ${CPACK_IBWARDEN_DATE} OUTPUT_VARIABLE date
                COMMAND_ERROR_IS_FATAL ANY)
foreach(component runtime library)
  string(TOUPPER ${component} key)
  set(share "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share")
  set(doc "${share}/doc/${CPACK_DEBIAN_${key}_PACKAGE_NAME}")
  file(REMOVE "${doc}/LICENSE")
  file(COPY "${CMAKE_CURRENT_LIST_DIR}/copyright" DESTINATION "${doc}" NO_SOURCE_PERMISSIONS)
  file(WRITE "${doc}/changelog"
       "ibwarden (${CPACK_PACKAGE_VERSION}) stable; urgency=medium\n\n"
       "  * Release ${CPACK_PACKAGE_VERSION}. The source's git history lists the changes.\n\n"
       " -- ${CPACK_PACKAGE_CONTACT}  ${date}")
  file(GLOB_RECURSE pages "${share}/man/*")
  file(CHMOD "${doc}/changelog" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  execute_process(COMMAND gzip -9n "${doc}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
