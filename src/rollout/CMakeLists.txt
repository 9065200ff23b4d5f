ibwarden_part(rollout USES sweep qos)
