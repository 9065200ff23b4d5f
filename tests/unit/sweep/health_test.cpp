#include "expectations.hpp"
#include "ibwarden/mad/registers.hpp"
#include "ibwarden/sweep/health_rota.hpp"
#include "support/fake_adaptive.hpp"
#include "support/fake_hardware.hpp"
#include "support/fake_registers.hpp"

namespace ibwarden::sweep {
namespace {

using namespace std::chrono_literals;

class LinkHealthSweep : public ::testing::Test {
 protected:
  LinkHealthSweep() {
    testing::make_adaptive(subnet.truth);
    testing::answer_adaptive_routing(subnet);
  }

  LinkHealth& truth(std::string_view end) { return subnet.truth.link_health[tree.ref(end)]; }
  Builder read() {
    Builder found = swept(subnet, request);
    EXPECT_THAT(gaps_of(found.snapshot), IsEmpty());
    return found;
  }
  std::optional<LinkHealth> read(std::string_view end) {
    const Builder found = read();
    const LinkHealth* health = link_health_at(found.snapshot, found.ref(end));
    return health != nullptr ? std::optional(*health) : std::nullopt;
  }
  std::vector<std::string> unread() {
    std::vector<std::string> entries;
    for (const auto& [what, why] : read().snapshot.not_checked)
      entries.push_back(fmt::format("{}: {}", what, why));
    return entries;
  }

  Builder tree = testing::ndr_tree(4);
  FakeSubnet subnet{tree.snapshot};
  testing::FakeHardware hardware{subnet};
  testing::FakeRegisters registers{subnet};
  SweepRequest request{.counters = true, .link_health = HealthRequest()};
};

TEST_F(LinkHealthSweep, ReadsEveryFieldOfASwitchAndAnAdapter) {
  const LinkHealth planted{
      .rates = {3e-7, 2e-12, 0.0},
      .counts = BitCounts{5'000'000'000, 1ULL << 62, {(1ULL << 40) + 1, 1ULL << 33, 7}},
      .fec_mode = 14,
      .medium = Medium::optical,
      .celsius = -3.25,
      .alarm_celsius = 80,
      .last_drop = LastDrop{2, 21, Blame::far_end}};
  for (const char* end : {"leaf002/3", "node00004 mlx5_0/1"}) {
    truth(end) = planted;
    LinkHealth found = read(end).value();
    EXPECT_NE(std::exchange(found.read_at_ms, 0), 0U);
    EXPECT_TRUE(found == planted) << end;
  }
  EXPECT_THAT(unread(), IsEmpty());
}

// The fake throws at any other register, page or bit, and at any method but Get.
TEST_F(LinkHealthSweep, AsksFourQueriesOfAPortAndNoneUnlessTold) {
  read();
  EXPECT_EQ(registers.times.size(), 4 * 32U);
  request.link_health.reset();
  EXPECT_THAT(read().snapshot.link_health, IsEmpty());
  EXPECT_EQ(registers.times.size(), 4 * 32U);
}

TEST(RegisterQuery, IsOfTheVendorClassAndNeverClears) {
  using mad::RegisterPage;
  for (const RegisterPage page : {RegisterPage::bit_errors, RegisterPage::operation,
                                  RegisterPage::module, RegisterPage::last_drop}) {
    for (unsigned port = 0; port <= UINT8_MAX; ++port) {
      const mad::Request query =
          mad::register_query(page, NodeType::switch_, static_cast<PortNumber>(port));
      EXPECT_EQ(query.management_class, mad::ManagementClass::mellanox);
      EXPECT_EQ(query.attribute, 0x51);
      EXPECT_EQ(query.modifier, page == RegisterPage::bit_errors ? 0x5008U : 0x5031U);
      EXPECT_EQ(query.data.at(16) & 0x80, 0) << "clr";
    }
  }
}

TEST(RegisterQuery, TellsActiveCopperFromFibre) {
  const auto medium = [](std::uint8_t identifier, std::uint8_t technology) {
    std::array<std::uint8_t, 232> data{};
    data[20] = technology;
    data[24] = 0x10;
    data[26] = identifier;
    LinkHealth health;
    mad::decode_register(mad::RegisterPage::module, data, health);
    return health.medium;
  };
  EXPECT_EQ(medium(8, 0x00), Medium::optical);
  EXPECT_EQ(medium(8, 0x0f), Medium::copper);
  EXPECT_EQ(medium(8, 0x10), Medium::optical);
  EXPECT_EQ(medium(0, 0x40), Medium::optical);
  EXPECT_EQ(medium(0, 0xc0), Medium::copper);
  EXPECT_EQ(medium(2, 0x00), Medium::unknown);
}

TEST_F(LinkHealthSweep, IsNeverSentToIbsim) {
  subnet.pass_for_ibsim();
  EXPECT_THAT(unread(), ElementsAre("link health: it is never read from a simulated fabric"));
  EXPECT_THAT(registers.times, IsEmpty());
}

TEST_F(LinkHealthSweep, KeepsToItsRateThroughLossAndAsksANodeOneThingAtATime) {
  request.link_health->queries_per_second = 50;
  subnet.noise.lost = 0.02;
  subnet.noise.busy = 0.02;
  EXPECT_EQ(read().snapshot.link_health.size(), 32U);
  for (std::size_t i = 1; i < registers.times.size(); ++i) {
    ASSERT_GE(registers.times[i] - registers.times[i - 1], 20ms);
  }
  request.link_health->queries_per_second = 10'000;
  subnet.noise = {};
  subnet.before_request = [&, asked = registers.times.size()](std::size_t) {
    if (registers.times.size() == asked) subnet.most_at_node.clear();
  };
  read();
  for (const auto& [guid, most] : subnet.most_at_node) EXPECT_EQ(most, 1U);
}

TEST_F(LinkHealthSweep, AModelWithoutRegistersIsTriedOnThreeNodes) {
  registers.lacking_models = {testing::kConnectX7};
  EXPECT_THAT(unread(), ElementsAre(HasSubstr("link health at 8 ports: their devices lack")));
  EXPECT_EQ(registers.times.size(), 4 * 24U + 3);
}

TEST_F(LinkHealthSweep, ADeviceThatWantsAKeyOrGivesZerosIsNotChecked) {
  registers.want_a_key = {tree.id("leaf004")};
  truth("leaf001/1") = {};
  EXPECT_THAT(unread(), ElementsAre(HasSubstr("link health at 5 ports")));
}

TEST_F(LinkHealthSweep, APageThatIsRefusedLeavesTheOthers) {
  registers.lacking_pages = {0, 6};
  const LinkHealth found = read("leaf001/3").value();
  EXPECT_TRUE(found.has_rates() && found.celsius && !found.fec_mode);
}

TEST_F(LinkHealthSweep, APortThatIsDownTellsOnlyWhyItDropped) {
  tree.snapshot = subnet.truth;
  subnet.truth = tree.cut("leaf002/3").cut("leaf003/3").snapshot;
  truth("leaf002/3").last_drop = {25, 0, Blame::this_end};
  const LinkHealth found = read("leaf002/3").value();
  EXPECT_EQ(found.last_drop.value().reason, 25);
  EXPECT_FALSE(found.has_rates());
  EXPECT_EQ(registers.queries.at(tree.ref("leaf002/3")), 1U);
  EXPECT_FALSE(read("leaf003/3"));
}

TEST_F(LinkHealthSweep, FecCountersAreReadInTheVendorsMode) {
  const PortRef port = tree.ref("leaf001/3");
  hardware.fec_modes[port] = 14;
  subnet.truth.counters->at(port).set(Counter::fec_corrected_symbols, 12'345);
  request.fec_counters = true;
  const auto corrected = [&] {
    const Builder found = read();
    return found.snapshot.counters.value()
        .at(found.ref("leaf001/3"))
        .get(Counter::fec_corrected_symbols);
  };
  EXPECT_EQ(corrected(), 12'345U);
  request.link_health.reset();
  EXPECT_EQ(corrected(), std::nullopt);
}

TEST_F(LinkHealthSweep, ARotaGivesEachPortATurnAndKeepsItsReading) {
  request.link_health->rota = std::make_shared<HealthRota>(32, 1s);
  EXPECT_THAT(unread(), ElementsAre("link health at 24 ports: link health is read a few ports at a "
                                    "time, and their turn has not come yet"));
  for (const std::size_t known : {16, 24, 32, 32, 32, 32, 32}) {
    EXPECT_EQ(read().snapshot.link_health.size(), known);
  }
  for (const auto& [port, queries] : registers.queries) EXPECT_EQ(queries, 8U);
}

TEST_F(LinkHealthSweep, ALinkThatDroppedGoesFirstAndOneThatFallsSilentIsForgotten) {
  request.link_health->rota = std::make_shared<HealthRota>(32, 1s);
  for (int sweep = 0; sweep < 4; ++sweep) read();
  truth("leaf004/4").last_drop = {2, 0, Blame::this_end};
  subnet.truth.counters->at(tree.ref("leaf004/4")).set(Counter::link_downed, 1);
  EXPECT_TRUE(read("leaf004/4").value().last_drop);
  registers.want_a_key = {tree.id("leaf004")};
  const std::size_t queries = registers.queries.at(tree.ref("leaf004/4"));
  for (int sweep = 0; sweep < 8 && registers.queries.at(tree.ref("leaf004/4")) == queries;
       ++sweep) {
    EXPECT_TRUE(read("leaf004/4")) << "one failure clears no alarm";
  }
  EXPECT_FALSE(read("leaf004/4"));
}

TEST_F(LinkHealthSweep, ARotaOfFewSweepsStillReachesEveryPort) {
  request.link_health->rota = std::make_shared<HealthRota>(1, 1s, 3);
  read();
  read();
  EXPECT_EQ(read().snapshot.link_health.size(), 32U);
}

}  // namespace
}  // namespace ibwarden::sweep
