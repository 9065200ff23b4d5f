ibwarden_part(formats USES fabric)
