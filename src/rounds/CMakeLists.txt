ibwarden_part(rounds USES fabric)
