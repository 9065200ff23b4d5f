find_package(ZLIB REQUIRED)
ibwarden_part(os LIBRARIES ZLIB::ZLIB)
