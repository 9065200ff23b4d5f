find_package(simdjson REQUIRED)
ibwarden_part(text USES os LIBRARIES simdjson::simdjson)
