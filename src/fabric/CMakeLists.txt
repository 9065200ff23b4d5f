ibwarden_part(fabric USES text LIBRARIES $<BUILD_INTERFACE:Boost::headers>)
