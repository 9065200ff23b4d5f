ibwarden_unit_tests(fabric)
