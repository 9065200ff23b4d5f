version: 1
classes:
  - {name: rdma,  sl: 3, dscp: 26, share: 80%}
  - {name: other, sl: 0, dscp: 0,  share: 20%, default: true}
roce:
  rdma_cm_class: rdma
