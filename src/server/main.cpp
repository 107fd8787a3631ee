#include <cstdlib>

#include "server/server.h"

int main(int argc, char** argv) {
  sardine::Settings settings;
  for (int i = 1; i + 1 < argc; ++i) {
    if (sardine::Bytes(argv[i]) == "--port") settings.port = std::atoi(argv[i + 1]);
    if (sardine::Bytes(argv[i]) == "--stress-store") settings.stress_store = true;
  }
  sardine::Server(settings).run();
}
