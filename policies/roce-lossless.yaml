# Lossless RoCE v2, as it is commonly set up on ConnectX-6 Dx: data on DSCP 40 and priority 5 with
# PFC and ECN, congestion notifications on DSCP 48, and jumbo frames.
# 'ibwarden host emit' writes the hosts' script and the switches' settings.
version: 1
classes:
  - {name: cnp,   sl: 6, dscp: 48, priority: high}
  - {name: data,  sl: 5, dscp: 40, share: 90%, match: [nccl, ucx, nvme-of]}
  # TCP and all else. A share is a guarantee: either class may use what the other leaves.
  - {name: other, sl: 0, dscp: 0,  share: 10%, default: true}
fabric:
  data_vls: 4
  mtu: 4096
roce:
  lossless: [data]
  ecn: [data]
  cnp_dscp: 48
  rdma_cm_class: data  # a default ToS of 160
  mtu: 9000
  min_firmware: 16.35.2000
