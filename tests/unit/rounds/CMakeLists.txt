ibwarden_unit_tests(rounds)
