#include "ibwarden/text/cpu_list.hpp"

#include <gtest/gtest.h>

namespace ibwarden::text {
namespace {

TEST(CpuList, ReadsSinglesAndRanges) {
  EXPECT_EQ(parse_cpu_list("0-2,5,7-7"), CpuSet(0b1010'0111));
  EXPECT_EQ(parse_cpu_list("0-8191"), CpuSet().set());
}

TEST(CpuList, RefusesWhatLinuxNeverWrites) {
  for (const char* list : {"", "3-", "-3", "4-2", "1,,2", "1-2-3", "ff", "8192", "0-99999999999"}) {
    EXPECT_EQ(parse_cpu_list(list), std::nullopt) << list;
  }
}

}  // namespace
}  // namespace ibwarden::text
