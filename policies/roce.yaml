# A RoCE v2 network. There is no subnet manager: a class travels as its DSCP, which the environment
# files set, and the Ethernet switches must be given the same classes and weights.
# Each SL is the priority that adapters give the DSCP by default: its top three bits.
version: 1
classes:
  # Congestion notifications.
  - {name: cnp,     sl: 6, dscp: 48, priority: high}
  - {name: data,    sl: 5, dscp: 40, share: 70%, match: [nccl, ucx]}
  - {name: storage, sl: 3, dscp: 26, share: 20%, match: [nvme-of], workload: nvme-of}
  - {name: other,   sl: 0, dscp: 0,  share: 10%, default: true}
fabric:
  data_vls: 4
  mtu: 4096
