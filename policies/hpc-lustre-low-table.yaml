# An HPC cluster on which a checkpoint to Lustre must not stall MPI, nor MPI the checkpoint.
version: 1
classes:
  # MPI never asks the subnet manager. Load mpi.env in the scheduler's task prolog.
  - {name: mpi,    sl: 1, share: 55%, match: [open-mpi, ucx]}
  - {name: lustre, sl: 2, share: 35%, match: [lustre], workload: lustre}
  # IPoIB, the scheduler, NFS over IP and the rest.
  - {name: other,  sl: 0, share: 10%, default: true}
fabric:
  data_vls: 4
  mtu: 4096
  # The high limit is unreliable on Switch-IB 2 and Quantum-2, and so is a weight of 0.
  high_table: false
