ibwarden_part(perf USES traffic)
