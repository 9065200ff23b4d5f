classes:
  - {name: control, sl: 3, priority: high, max_latency: 10us}
  - {name: gpu,     sl: 1, share: 60%, match: [nccl]}
  - {name: storage, sl: 2, share: 30%, match: [nvme-of, lustre]}
  - {name: bulk,    sl: 0, share: 10%, default: true}
fabric:
  high_table: false
ha:
  managers: [sm1, sm2]
  failover_timeout: 10s
