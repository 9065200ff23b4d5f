ibwarden_unit_tests(host)
