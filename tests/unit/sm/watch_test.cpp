#include "ibwarden/sm/watch.hpp"

#include "ibwarden/os/signals.hpp"
#include "managed_subnet.hpp"

namespace ibwarden::sm {
namespace {

class Watching : public ManagedSubnet {
 protected:
  // The kinds of the events of two minutes, but for the commands'.
  std::string events() {
    std::vector<std::string> kinds;
    const auto hook = [&](const Environment&) { return command([] {}); };
    const auto tell = [&](const Event& event) {
      if (event.kind != Event::Kind::command) kinds.push_back(to_string(event.kind));
    };
    after(2min, [] { throw os::Interrupted(); });
    EXPECT_THROW(watch(connection, {{}, hook, hook, tell}), os::Interrupted);
    return text::join(kinds, " ");
  }
};

TEST_F(Watching, ATakeoverWithinTheGraceIsNoOutage) {
  after(10s, [&] { stop(master); });
  take_over(standby, 15s, 1s);
  EXPECT_EQ(events(), "master standbys lost master standbys");
  EXPECT_EQ(commands_run, 0);
}

TEST_F(Watching, AServiceThatComesAndGoesIsOneOutage) {
  after(10s, [&] { serving.reset(); });
  after(40s, [&] { serving = master; });
  after(44s, [&] { serving.reset(); });
  after(70s, [&] { serving = master; });
  EXPECT_EQ(events(), "master standbys lost outage master lost master recovered");
  EXPECT_EQ(commands_run, 2);
}

TEST_F(Watching, ItsOwnDeadPortIsNoOutage) {
  after(10s, [&] { subnet.noise.lost = 1; });
  EXPECT_EQ(events(), "master standbys blind");
  EXPECT_EQ(commands_run, 0);
}

}  // namespace
}  // namespace ibwarden::sm
