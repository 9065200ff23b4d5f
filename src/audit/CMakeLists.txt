ibwarden_part(audit USES qos)
