ibwarden_part(packets USES fabric)
