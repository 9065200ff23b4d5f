#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::rules {

inline constexpr Rule host_no_device = {
    "host.no-device", Severity::error,
    "The host has no RDMA device. It has no adapter, or the adapter's driver is not loaded.",
    "load the adapter's driver, such as mlx5_ib; with no adapter, 'rdma link add rxe0 type rxe "
    "netdev INTERFACE' makes a Soft-RoCE device"};

inline constexpr Rule host_port_down = {
    "host.port-down", Severity::warning,
    "A port has no link. Polling means that nothing answers on the cable, and Disabled that the "
    "port or its interface is turned off. It is an error if the host has no active port. A virtual "
    "function whose parent is up usually lacks a GUID, or a manager that supports virtual ports.",
    "check the cable and the switch's port, and bring an Ethernet interface up; leave an unused "
    "adapter out with --device"};

inline constexpr Rule host_port_slow = {
    "host.port-slow", Severity::warning,
    "A port runs slower than a port of the same kind of adapter in its host, or than --expect or "
    "the policy's link_rate, or it has lost lanes. The usual cause is a cable that is badly "
    "seated, dirty or of a lower grade.",
    "reseat or replace the cable; leave an adapter that is slower by design out with --device"};

inline constexpr Rule host_too_few_ports = {
    "host.too-few-ports", Severity::error,
    "Fewer ports are active at their rate than --expect asks for. Those that are down or slow have "
    "findings of their own. A missing one has usually fallen off the PCIe bus, or its driver has "
    "failed to start it.",
    "repair the ports that are down or slow; for a missing one, read lspci and dmesg"};

inline constexpr Rule host_no_manager = {
    "host.no-manager", Severity::error,
    "An InfiniBand port has a link, but no subnet manager has made it active, so it carries no "
    "data. Usually no manager is running, or the cable leads to a part of the fabric that the "
    "manager cannot reach.",
    "start OpenSM or a switch's manager on this subnet; if one runs, read its log"};

inline constexpr Rule host_port_errors = {
    "host.port-errors", Severity::info,
    "A port's error counters are not zero. They count from when they were last cleared, so the "
    "errors may be old. A saturated counter has stopped counting. The usual causes are a dirty or "
    "loose cable, and links that retrained.",
    "see whether they still rise; if so, reseat or replace the cable"};

inline constexpr Rule host_many_errors = {
    "host.many-errors", Severity::warning,
    "Among the hosts that were checked together, a port has counted at least ten times as many "
    "cable errors as is usual, or 10,000 or more. The errors may be old. The usual cause is a "
    "dirty or loose cable.",
    "see with 'ibwarden audit --sample 60s' whether they still rise; if so, reseat or replace the "
    "cable"};

inline constexpr Rule host_pcie_degraded = {
    "host.pcie-degraded", Severity::warning,
    "An adapter's PCIe link has fewer lanes or a lower speed than the adapter can run. The slot is "
    "narrower or older, or the card or its riser is badly seated.",
    "reseat the card, or move it to a slot that matches it, and check the BIOS's link settings"};

inline constexpr Rule host_pcie_narrow = {
    "host.pcie-narrow", Severity::warning,
    "Even at its best, an adapter's PCIe link carries less than its port does. This is by design "
    "for an adapter that is split over two slots.",
    "expect no more than the PCIe link's rate, or use an adapter with a wider or faster link"};

inline constexpr Rule host_remote_interrupts = {
    "host.remote-interrupts", Severity::warning,
    "Some of an adapter's interrupts are served only by CPUs of another NUMA node, so their "
    "completions cross the link between sockets. Usually irqbalance has moved them, or the driver "
    "has more queues than the node has CPUs.",
    "write the adapter's local CPUs to /proc/irq/N/smp_affinity_list, and keep irqbalance from "
    "moving them"};

inline constexpr Rule host_locked_memory = {
    "host.locked-memory", Severity::warning,
    "RDMA buffers are locked in memory, and this session may lock less than half of the host's. "
    "Past the limit, programs fail to register memory or to make queues. Usually the limit is the "
    "system's default, or was inherited from the service that started the session.",
    "set memlock to unlimited in /etc/security/limits.conf, and LimitMEMLOCK=infinity for services "
    "such as slurmd"};

inline constexpr Rule host_missing_module = {
    "host.missing-module", Severity::warning,
    "A kernel module is not loaded: ib_uverbs for every verbs program, rdma_ucm for RDMA-CM, "
    "ib_umad for OpenSM and the diagnostics, or an adapter's own driver. Usually rdma-core's udev "
    "rules that load it are not installed, or the kernel lacks it.",
    "load it with modprobe, and list it in /etc/modules-load.d"};

inline constexpr Rule host_permissions = {
    "host.permissions", Severity::warning,
    "A file in /dev/infiniband is missing, or cannot be opened by this user, or can be opened only "
    "by root. Usually the udev rules are missing, or a container was not given the devices.",
    "install rdma-core's udev rules, which make uverbs and rdma_cm 0666; give a container "
    "/dev/infiniband"};

inline constexpr Rule host_firmware_differs = {
    "host.firmware-differs", Severity::warning,
    "Adapters with the same board id run different firmware. Usually one was replaced, or has not "
    "been reset since its update.",
    "update them to one version"};

inline constexpr Rule host_firmware_old = {
    "host.firmware-old", Severity::warning,
    "An adapter's firmware is older than the policy or --min-firmware allows. The first number of "
    "NVIDIA's versions names the chip, so only the other two are compared. Usually the host missed "
    "an update, or has not restarted since.",
    "update the firmware"};

inline constexpr Rule host_mtu_low = {
    "host.mtu-low", Severity::warning,
    "A port's MTU is below the policy's. On RoCE it follows the interface's MTU, less about 100 "
    "bytes of headers. Usually the interface still has the default of 1,500.",
    "on RoCE, raise the interface's MTU; on InfiniBand, raise the MTU of the switch's port"};

inline constexpr Rule host_roce_mismatch = {
    "host.roce-mismatch", Severity::error,
    "A RoCE setting differs from the policy. None of these settings survives a reboot or a reload "
    "of the driver, and a network manager or an LLDP agent may overwrite them.",
    "run the script from 'ibwarden host emit', and install its unit"};

inline constexpr Rule host_unsupported = {
    "host.unsupported", Severity::info,
    "The device or its driver does not support a setting of the policy, so that part of the policy "
    "is not known to be in force on it. Soft-RoCE has no DCB or ECN, a virtual function leaves "
    "them to its physical function, and the kernel's own mlx5 driver leaves ECN to the firmware.",
    "use an adapter and driver that support it, or set it with the vendor's tools"};

inline constexpr Rule host_unread = {
    "host.unread", Severity::warning,
    "A RoCE setting could not be read, so it is not known to match the policy. Usually the check "
    "did not run as root, or configfs is not mounted.",
    "run as root, with rdma_cm loaded and configfs mounted on /sys/kernel/config"};

inline constexpr Rule host_shared_tos = {
    "host.shared-tos", Severity::info,
    "RoCE has no subnet manager that could assign a class to a service. An RDMA-CM connection gets "
    "its port's default ToS unless it asks for another. NVMe-oF can ask for a ToS; iSER, NFS and "
    "SMB Direct cannot.",
    "name the class in roce's rdma_cm_class, or give the service its own ToS or its own port"};

inline constexpr Rule host_differs = {
    "host.differs", Severity::warning,
    "A host's devices, firmware, links or settings differ from those of most other hosts. Usually "
    "it missed an update, has a replaced part, or was installed from another image.",
    "make the host match the others, or check each kind of host in a list of its own"};

inline constexpr Rule host_unreachable = {
    "host.unreachable", Severity::error,
    "A host gave no report, so nothing is known of it. Usually it is down, the launcher cannot log "
    "in, or ibwarden is not installed there.",
    "see that the launcher reaches it without a password, and that ibwarden is at the same path "
    "there or at --agent"};

inline constexpr std::array kHostRules = {
    host_no_device,      host_port_down,     host_no_manager,        host_port_errors,
    host_pcie_degraded,  host_pcie_narrow,   host_remote_interrupts, host_locked_memory,
    host_missing_module, host_permissions,   host_firmware_differs,  host_firmware_old,
    host_mtu_low,        host_roce_mismatch, host_unsupported,       host_unread,
    host_shared_tos,     host_differs,       host_unreachable,       host_port_slow,
    host_too_few_ports,  host_many_errors};

}  // namespace ibwarden::rules
