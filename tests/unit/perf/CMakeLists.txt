ibwarden_unit_tests(perf)
