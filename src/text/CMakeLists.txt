# RapidJSON is only headers, so those who link this part need nothing of it.
pkg_check_modules(RAPIDJSON REQUIRED RapidJSON)
ibwarden_part(text USES os)
target_include_directories(ibwarden_text SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
