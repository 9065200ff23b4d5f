ibwarden_part(sm USES rollout audit)
