find_package(Boost REQUIRED)
ibwarden_part(packets USES fabric LIBRARIES Boost::headers)
