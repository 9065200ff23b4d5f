ibwarden_unit_tests(sm)
