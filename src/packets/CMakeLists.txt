ibwarden_part(packets USES fabric LIBRARIES Boost::headers)
