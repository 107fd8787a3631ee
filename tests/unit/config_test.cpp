#include <gtest/gtest.h>

#include <set>

#include "config/directive.h"
#include "config/loader.h"

namespace sardine::config {
namespace {

Settings load_options(std::vector<Bytes> arguments) { return load(arguments); }

TEST(Directives, HaveDistinctNames) {
  std::set<Bytes> seen;
  for (const Directive& directive : directives()) {
    for (const Bytes name : split_at_spaces(directive.names)) EXPECT_TRUE(seen.insert(name).second) << name;
  }
}

TEST(Directives, TakeBackTheirDefaults) {
  Settings settings = load_options({});
  for (const Directive& directive : directives()) {
    const std::string initial = directive.get(settings);
    directive.set(settings, initial);
    EXPECT_EQ(directive.get(settings), initial) << directive.name();
  }
}

TEST(Directives, SizesTakeUnits) {
  const Syntax size = {Syntax::Form::kSize};
  EXPECT_EQ(normalize(size, "1k"), "1000");
  EXPECT_EQ(normalize(size, "1Kb"), "1024");
  EXPECT_EQ(normalize(size, "3m"), "3000000");
  EXPECT_EQ(normalize(size, "5GB"), "5368709120");
  for (const Bytes bad : {"", "gb", "-1", "1.5gb", "1 gb", "1tb", "9000000000gb", "99999999999999999999"}) {
    EXPECT_THROW(normalize(size, bad), Error) << bad;
  }
}

TEST(CommandLine, DefaultsToLoopbackAndProtectedMode) {
  const Settings settings = load_options({});
  EXPECT_EQ(join(settings.bind), "127.0.0.1 -::1");
  EXPECT_TRUE(settings.protected_mode);
}

TEST(CommandLine, TakesValuesInOneArgumentOrSeveral) {
  EXPECT_EQ(load_options({"--bind", "::1", "-127.0.0.2"}).bind, (std::vector<std::string>{"::1", "-127.0.0.2"}));
  EXPECT_EQ(load_options({"--bind", "::1 -127.0.0.2"}).bind, (std::vector<std::string>{"::1", "-127.0.0.2"}));
  EXPECT_EQ(load_options({"--port 7000", "--timeout", "3"}).port, 7000);
}

TEST(CommandLine, KeepsAValueExactly) {
  for (const Bytes password : {"--port", "two words", "\"it's\"", "a\nb", "#"}) {
    EXPECT_EQ(load_options({"--requirepass", password, "--port", "1"}).requirepass, password);
  }
}

TEST(CommandLine, TakesABareSave) {
  EXPECT_EQ(load_options({"--save", "--port", "7000"}).port, 7000);
  EXPECT_NO_THROW(load_options({"--save", "60", "1", "--save"}));
}

TEST(CommandLine, RefusesWhatIsMalformed) {
  const std::vector<Bytes> bad[] = {{"--port"}, {"--port", "1", "2"}, {"--"}, {"-x"}, {"--port", "65536"}, {""}};
  for (const auto& arguments : bad) EXPECT_THROW(load(arguments), Error) << arguments[0];
}

}  // namespace
}  // namespace sardine::config
