#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ibwarden::qos {

// RDMA-CM's service id for a port in its TCP port space is this number plus the port number.
inline constexpr std::uint64_t kRdmaCmServiceIds = 0x0106'0000;

struct KnownService {
  std::string_view name;
  std::uint16_t port;
  bool is_storage = true;
};

inline constexpr std::array<KnownService, 7> kKnownServices = {{{"nvme-of", 4420},
                                                                {"lustre", 987},
                                                                {"iser", 3260},
                                                                {"rds", 18634, false},
                                                                {"nfs", 20049},
                                                                {"smb-direct", 445},
                                                                {"smb-direct", 5445}}};

// These set the SL on their own queue pairs.
inline constexpr std::array<std::string_view, 5> kProgramsWithoutSa = {"nccl", "nvshmem", "ucx",
                                                                       "open-mpi", "mpi"};

}  // namespace ibwarden::qos
