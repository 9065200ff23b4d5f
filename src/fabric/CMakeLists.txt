find_package(Boost REQUIRED)
ibwarden_part(fabric USES text LIBRARIES Boost::headers)
