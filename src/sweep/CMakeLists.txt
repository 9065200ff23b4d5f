ibwarden_part(sweep USES mad)
