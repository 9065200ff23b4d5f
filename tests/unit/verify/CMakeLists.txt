ibwarden_unit_tests(verify)
