# These libraries are only headers, so those who link this part need nothing of them.
pkg_check_modules(RAPIDJSON REQUIRED RapidJSON)
find_package(date REQUIRED)
ibwarden_part(text USES os LIBRARIES $<BUILD_INTERFACE:date::date> $<BUILD_INTERFACE:utfcpp>)
target_include_directories(ibwarden_text SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
