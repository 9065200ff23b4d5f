# These libraries are only headers, so those who link this part need nothing of them.
pkg_check_modules(RAPIDJSON REQUIRED RapidJSON)
find_package(date REQUIRED)
ibwarden_part(text USES os LIBRARIES $<BUILD_INTERFACE:date::date> $<BUILD_INTERFACE:utfcpp>)
target_include_directories(ibwarden_text SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
# In one large unit, g++ runs out of room for inlining, and these hot loops are the first to suffer.
set_source_files_properties(json_reader.cpp json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
