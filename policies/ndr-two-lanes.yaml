# An NDR site as it is delivered: two lanes, whose number this leaves alone, so no link bounces.
# Shares of 3 to 1 fit in two entries, and so hold on the links to aggregation nodes too.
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
