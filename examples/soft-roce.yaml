# The policy that scripts/demo verifies on Soft-RoCE, in an emulated machine. Its port runs at
# 20 Mbit/s, where one packet takes 0.4 ms, so the latency bound is far above a real fabric's.
version: 1
classes:
  - {name: control, sl: 3, priority: high, max_latency: 5ms, dscp: 48}
  - {name: gpu,     sl: 1, share: 60%, dscp: 26}
  - {name: storage, sl: 2, share: 30%, dscp: 18}
  - {name: bulk,    sl: 0, share: 10%, dscp: 0, default: true}
