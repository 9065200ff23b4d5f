ibwarden_unit_tests(audit)
