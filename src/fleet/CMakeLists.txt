ibwarden_part(fleet USES verify rounds)
