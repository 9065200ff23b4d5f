# shellcheck shell=bash
# Writes gpu07/sys, a made-up copy of /sys for "host check --sysfs". The third of the host's four
# adapters is in a PCIe slot that is too narrow.

# put FOLDER NAME VALUE [NAME VALUE]...
put() {
  local folder=$1
  shift
  mkdir -p "$folder"
  while [ $# != 0 ]; do
    echo "$2" >"$folder/$1"
    shift 2
  done
}

mkdir -p gpu07/sys/module/{ib_uverbs,ib_umad,rdma_ucm}
for n in 0 1 2 3; do
  adapter=gpu07/sys/class/infiniband/mlx5_$n
  put $adapter node_type '1: CA' node_guid 0c42:a103:0000:001$n hca_type MT4123 \
    board_id MT_0000000223 fw_ver 20.39.1002
  put $adapter/ports/1 state '4: ACTIVE' phys_state '5: LinkUp' link_layer InfiniBand \
    rate '200 Gb/sec (4X HDR)' lid 0x4$n sm_lid 0x4 lid_mask_count 0
  put $adapter/ports/1/gids 0 fe80:0000:0000:0000:0c42:a103:0000:001$n
  put $adapter/ports/1/counters symbol_error 0
  put $adapter/device uevent PCI_SLOT_NAME=0000:1$n:00.0 numa_node $((n / 2)) \
    max_link_speed '16.0 GT/s PCIe' max_link_width 16 \
    current_link_speed '16.0 GT/s PCIe' current_link_width $((n == 2 ? 8 : 16))
done
