# Every key of version 1. Later releases must go on reading this file as it is.
version: 1
classes:
  - {name: control, sl: 3, priority: high, max_latency: 10us, max_latency_p99: 50us, rate: 50Mbit}
  - name: gpu
    sl: 1
    vl: 1
    share: 60%
    dscp: 26
    workload: {size: 1MiB, reads: 25%, depth: 16}
    match: [nccl, ucx, open-mpi, {pkey: 0x7fff, source: managers}, {qos_class: 7-9, order: 1}]
  - name: storage
    sl: 2
    share: 30%
    workload: nvme-of
    match:
      - nvme-of
      - {service: srp, destination: targets}
      - {service_id: 0x1000-0x10ff}
      - {port: 4421, partition: 0xffff}
  - {name: bulk, sl: 0, share: 10%, default: true}
port_groups:
  targets:
    guids: [0x0002c90000000061]
    ports: ["node00003 mlx5_0/P1"]
  managers: {node_types: [manager, router], partitions: [], pkeys: []}
fabric: {data_vls: 8, mtu: 4096, arbitration_entries: 8, link_rate: 4xHDR}
credits:
  head_of_queue_lifetime: 500ms
  leaf_head_of_queue_lifetime: 130ms
  packet_life_time: off
  subnet_timeout: 2s
  vl_stall_count: 5
  leaf_vl_stall_count: 4
  local_phy_errors_threshold: 9
  overrun_errors_threshold: 10
  operational_vls: 4
  cable_length: 30m
  buffer_size: 256KiB
  congestion_control:
    threshold: 8
    min_packet_size: 512
    marking_rate: 10
    victim_ports: [1-4, 9]
    starvation_ports: all
    starvation_threshold: 3
    starvation_return_delay: "1:20"
    throttle: sl
    recovery_timer: 154us
    index_increase: 1
    index_min: 2
    trigger_threshold: 3
    delays: "0:0,0:8,1:16"
tables:
  routers:
    sl2vl: [0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    vlarb_high: "3:64"
    vlarb_low: ["0:64", "1:192", "1:192", "2:192"]
    high_limit: 4
