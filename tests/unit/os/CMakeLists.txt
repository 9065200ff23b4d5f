ibwarden_unit_tests(os)
