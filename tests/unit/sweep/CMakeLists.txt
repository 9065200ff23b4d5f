ibwarden_unit_tests(sweep)
