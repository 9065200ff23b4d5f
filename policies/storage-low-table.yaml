# A storage fabric: block protocols, file protocols and IP each keep a part of the link.
version: 1
classes:
  - {name: nvme,  sl: 1, share: 45%, match: [nvme-of], workload: nvme-of}
  - name: scsi
    sl: 2
    share: 25%
    match: [iser, {service: srp, destination: srp-targets}]
  - {name: file,  sl: 3, share: 20%, match: [nfs, smb-direct]}
  - {name: other, sl: 0, share: 10%, default: true}
port_groups:
  # SRP has no fixed service id, so it is recognised by its targets. Put their port GUIDs here.
  srp-targets: [0x0002c90300a1b2c1, 0x0002c90300a1b2c2]
fabric:
  data_vls: 4
  mtu: 4096
  # The high limit is unreliable on Switch-IB 2 and Quantum-2, and so is a weight of 0.
  high_table: false
