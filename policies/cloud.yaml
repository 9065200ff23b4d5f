# A virtualisation cluster, with each class pinned to a lane.
# It needs ports with 15 data lanes, or 4 if you remove the `vl` keys. With 8, VL10 becomes VL2, so
# replication and the tenants share a queue: see `ibwarden qos lint policies/cloud.yaml --data-vls 8`.
version: 1
classes:
  # RDMA live migration, on the ports that libvirt chooses from by default.
  - {name: live-migration,      sl: 7, vl: 14, share: 40%, match: [{port: 49152-49215}]}
  - {name: storage-replication, sl: 5, vl: 10, share: 30%, match: [nvme-of, iser]}
  # IP over InfiniBand. For tenants in partitions of their own, list those as {pkey: 0x10-0x1f}.
  - {name: tenants,             sl: 1, vl: 2,  share: 25%, match: [{pkey: 0x7fff}]}
  - {name: background,          sl: 0, vl: 0,  share: 5%,  default: true}
fabric:
  data_vls: 15
  mtu: 4096
