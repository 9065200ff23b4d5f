find_package(Boost REQUIRED)
ibwarden_part(fabric USES text LIBRARIES $<BUILD_INTERFACE:Boost::headers>)
