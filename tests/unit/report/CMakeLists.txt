ibwarden_unit_tests(report)
