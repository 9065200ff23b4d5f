ibwarden_part(report USES fabric)
