#include <gmock/gmock.h>

#include "paper_rig.hpp"

namespace ibwarden::fleet {
namespace {

using ::testing::HasSubstr;

Record record_in(const std::string& text) {
  os::TextInput input = os::TextInput::from_string("scan.json", text);
  return read_record(input);
}

Record sample(const char* name) {
  os::TextInput input = os::TextInput::open(
      std::string(IBWARDEN_SOURCE_DIR "/tests/samples/") + name, kLargestRecord);
  return read_record(input);
}

class RecordFile : public ::testing::Test {
 protected:
  RecordFile() {
    scan.slow_slot("gpu2", 0.5);
    scan.rig.dead_host = "gpu7";
    scan.rig.dies_in_round = 2;
    text = os::write_to_string([&](os::Output& out) {
      RecordWriter writer(out);
      record = scan.record(&writer);
    });
  }

  std::string error_with(std::string_view old, std::string_view other) const {
    std::string changed = text;
    changed.replace(changed.find(old), old.size(), other);
    return testing::error_of([&] { record_in(changed); });
  }

  PaperScan scan;
  Record record;
  std::string text;
};

TEST_F(RecordFile, ComesBackAsItWasWritten) { EXPECT_TRUE(record_in(text) == record); }

TEST_F(RecordFile, IsRefusedWithItsLineIfDamaged) {
  EXPECT_THAT(error_with("\"there\":[", "\"there\":[999,"),
              ::testing::ContainsRegex("scan.json:[0-9]+.*runs.ways.there"));
  EXPECT_THAT(error_with("perf-scan/1", "perf-scan/2"), HasSubstr("schema"));
  EXPECT_THAT(error_with("\"runs\"", "\"other\""), HasSubstr("not whole"));
  EXPECT_THAT(error_with("\"ending\"", "\"other\""), HasSubstr("not whole"));
  EXPECT_THAT(error_with("\"simulated\": false", "\"simulated\": true"), HasSubstr("not whole"));
}

TEST(Samples, OfTheFirstFormatsStillOpen) {
  EXPECT_THAT(accusations(judge(sample("perf-scan-v1.json"))),
              ::testing::ElementsAre("perf.slow-adapter: node00003 mlx5_0/1"));
  EXPECT_THAT(accusations(judge(sample("verify-hosts-v1.json"))),
              ::testing::ElementsAre("verify.share: node00002 mlx5_0/1"));
}

}  // namespace
}  // namespace ibwarden::fleet
