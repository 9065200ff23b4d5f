# The classes of ai-training.yaml, on the lanes that many training-cluster guides give them.
# A lane's number gives it no priority: only the arbitration tables do.
# With 8 lanes they run on VL6, VL5, VL4 and VL0. With 4, management and backup both land on VL0.
version: 1
classes:
  - {name: gpu,        sl: 1, vl: 14, share: 60%, dscp: 26, match: [nccl]}
  - {name: storage,    sl: 2, vl: 13, share: 30%, dscp: 18, match: [nvme-of], workload: nvme-of}
  - {name: management, sl: 3, vl: 12, priority: high, max_latency: 10us, dscp: 48}
  - {name: backup,     sl: 0, vl: 0,  share: 10%, dscp: 0, default: true}
fabric:
  data_vls: 15
  mtu: 4096
