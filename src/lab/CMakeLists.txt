ibwarden_part(lab USES formats)
