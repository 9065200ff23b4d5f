ibwarden_part(os LIBRARIES ZLIB::ZLIB $<BUILD_INTERFACE:utfcpp>)
