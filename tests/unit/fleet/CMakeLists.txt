ibwarden_unit_tests(fleet)
