# What was meant: SL15 on a data lane of its own, in the high-priority table.
version: 1
classes:
  - {name: management, sl: 15, priority: high}
  - {name: gpu,        sl: 1,  share: 60%}
  - {name: storage,    sl: 2,  share: 30%}
  - {name: bulk,       sl: 0,  share: 10%, default: true}
