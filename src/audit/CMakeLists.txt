ibwarden_part(audit USES fabric)
