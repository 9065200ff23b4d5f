# An NDR site as delivered, with two lanes. This policy keeps that number, so no link goes down.
# Shares of 3 to 1 fit in two table entries, so they also apply on links to aggregation nodes.
version: 1
classes:
  # NCCL, UCX and Open MPI never ask the subnet manager. Jobs enter this class by loading gpu.env.
  - {name: gpu,   sl: 1, share: 75%, dscp: 26, match: [nccl, ucx, open-mpi]}
  # Storage, IPoIB, management and whatever else is not classified.
  - {name: other, sl: 0, share: 25%, dscp: 0,  default: true}
fabric:
  data_vls: 2
  mtu: 4096
  # The high limit is unreliable on Switch-IB 2 and Quantum-2, and so is a weight of 0.
  high_table: false
