# Two tenants that share storage, and cannot reach each other. Put your own hosts' names in it.
classes:
  - {name: gpu,     sl: 1, share: 60%, match: [nccl]}
  - {name: storage, sl: 2, share: 30%, match: [nvme-of, lustre]}
  - {name: bulk,    sl: 0, share: 10%, default: true}
partitions:
  - {name: default, full: ['sm[1-2]'], limited: [all], ipoib: true}
  - {name: blue,    pkey: 0x10, full: ['gpu[01-08]'], class: gpu, ipoib: true}
  - {name: red,     pkey: 0x20, full: ['gpu[09-16]']}
  - {name: storage, pkey: 0x30, full: ['oss[1-4]'], limited: ['gpu[01-16]'], class: storage}
