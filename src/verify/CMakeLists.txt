ibwarden_part(verify USES traffic qos LIBRARIES Threads::Threads)
