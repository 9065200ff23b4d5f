ibwarden_unit_tests(text)
