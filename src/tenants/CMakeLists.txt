ibwarden_part(tenants USES fabric)
