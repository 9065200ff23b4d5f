ibwarden_part(rollout USES qos)
