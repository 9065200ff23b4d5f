version: 1
classes:
  - {name: gpu,   sl: 3, dscp: 26, share: 40%, match: [nccl]}
  - {name: mpi,   sl: 4, dscp: 34, share: 20%, match: [mpi]}
  - {name: nvme,  sl: 2, dscp: 18, share: 20%, match: [nvme-of]}
  - {name: files, sl: 1, dscp: 10, share: 15%, match: [iser, nfs, smb-direct]}
  - {name: other, sl: 0, dscp: 0,  share: 5%,  default: true}
fabric:
  data_vls: 8
roce:
  lossless: [gpu, nvme]
  ecn: [gpu, mpi, nvme, files]
  rdma_cm_class: files
