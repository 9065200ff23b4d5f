# A GPU training cluster, on four lanes, which is as many as a ConnectX-7 has.
# A new NDR site runs only two lanes. There, start from ndr-two-lanes.yaml, or ask for four with
# 'operational_vls: 4' under 'credits', which bounces every host link.
version: 1
classes:
  # Cluster management and health checks: little traffic, which must never queue behind the rest.
  - {name: management, sl: 3, priority: high, max_latency: 10us, dscp: 48}
  # NCCL never asks the subnet manager. Jobs enter this class by loading gpu.env.
  - {name: gpu,        sl: 1, share: 60%, dscp: 26, match: [nccl]}
  - {name: storage,    sl: 2, share: 30%, dscp: 18, match: [nvme-of], workload: nvme-of}
  # Backups, and whatever else is not classified.
  - {name: backup,     sl: 0, share: 10%, dscp: 0,  default: true}
fabric:
  data_vls: 4
  mtu: 4096
  # The high limit is unreliable on Switch-IB 2 and Quantum-2, and so is a weight of 0.
  high_table: false
credits:
  head_of_queue_lifetime: 1s
