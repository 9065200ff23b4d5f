# A virtualisation cluster, on four lanes.
version: 1
classes:
  # RDMA live migration, on the ports that libvirt chooses from by default.
  - {name: live-migration,      sl: 7, share: 40%, match: [{port: 49152-49215}]}
  - {name: storage-replication, sl: 5, share: 30%, match: [nvme-of, iser]}
  # IP over InfiniBand. For tenants in partitions of their own, list those as {pkey: 0x10-0x1f}.
  - {name: tenants,             sl: 1, share: 25%, match: [{pkey: 0x7fff}]}
  - {name: background,          sl: 0, share: 5%,  default: true}
fabric:
  data_vls: 4
  mtu: 4096
  # The high limit is unreliable on Switch-IB 2 and Quantum-2, and so is a weight of 0.
  high_table: false
