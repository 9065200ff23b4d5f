#include "verbs.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <system_error>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::traffic {
namespace {

std::string likely_cause(ibv_wc_status status) {
  switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
      return "the peer never answered: it has died, the GID index or P_Key differs between the "
             "ends, the path drops this SL or MTU, or the ACK timeout is too short for its queues";
    case IBV_WC_RNR_RETRY_EXC_ERR: return "the peer has stopped taking messages";
    case IBV_WC_REM_ACCESS_ERR:
    case IBV_WC_REM_INV_REQ_ERR:
    case IBV_WC_REM_OP_ERR: return "the peer refused the request; see its kernel log";
    case IBV_WC_WR_FLUSH_ERR: return "the connection was closed, or the port went down";
    default: return "see the kernel log of this host";
  }
}

}  // namespace

Error verbs_error(const std::string& action, int error_number) {
  const std::string cause =
      fmt::format("cannot {}: {}", action, std::generic_category().message(error_number));
  rlimit locked{};
  // Queues are locked memory too, and a limit of 0 gives EPERM.
  if ((error_number == ENOMEM || error_number == EPERM) &&
      getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur != RLIM_INFINITY) {
    return {fmt::format("{}; locked memory is limited to {} KiB", cause,
                        text::with_commas(locked.rlim_cur / 1024)),
            "raise it with 'ulimit -l unlimited', memlock in /etc/security/limits.conf, or "
            "LimitMEMLOCK in the unit of sshd or slurmd"};
  }
  if (error_number == EACCES || error_number == EPERM) {
    return {cause, "check the permissions of /dev/infiniband"};
  }
  return {cause, error_number == EOPNOTSUPP ? "this adapter does not offer that" : ""};
}

void throw_failed(const ibv_wc& completion) {
  throw Fault(fmt::format("QP {:#x} failed: {} (status {}, vendor error {:#x})", completion.qp_num,
                          ibv_wc_status_str(completion.status), number(completion.status),
                          completion.vendor_err),
              likely_cause(completion.status));
}

void throw_refused(const char* action, int error_number) {
  throw Fault(fmt::format("cannot {}: {}", action, std::generic_category().message(error_number)),
              "the QP or the adapter has failed; see the kernel log of this host");
}

Pages::Pages(std::size_t bytes)
    : start_(static_cast<std::byte*>(
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      bytes_(bytes) {
  if (start_ == MAP_FAILED) {
    throw Error(fmt::format("cannot allocate {} bytes for messages", text::with_commas(bytes)),
                "use smaller messages or fewer QPs");
  }
}

Pages::~Pages() { munmap(start_, bytes_); }

}  // namespace ibwarden::traffic
