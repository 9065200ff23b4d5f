ibwarden_unit_tests(qos)
