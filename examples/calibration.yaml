# A table that switches could serve in more than one way, for `hardware-check --calibrate`.
# At an MTU of 4096, one that counts whole packets gives 50, 17 and 33%. One that carries unused
# weight over to the next turn gives 70, 6 and 24%. It is not a policy to run jobs under.
version: 1
classes:
  - {name: three-packets,  sl: 0, vl: 0, dscp: 0,  share: 50%, default: true}
  - {name: quarter-packet, sl: 1, vl: 1, dscp: 26, share: 17%}
  - {name: just-over-one,  sl: 2, vl: 2, dscp: 18, share: 33%}
tables:
  all:
    vlarb_low: "0:192,1:16,2:65"
