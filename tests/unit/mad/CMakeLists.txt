ibwarden_unit_tests(mad)
