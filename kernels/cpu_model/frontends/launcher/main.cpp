// Serves a device in a process of its own. The other end is ci_runner/backends/cpu/device/device.py.
//
// A request is the descriptors of a channel and of a report, and then commands. A byte on the channel says that the
// report is complete, and the next request comes over the channel too.
#include <malloc.h>

#include "commands.h"
#include "device/memory/shortage.h"
#include "fork_server.h"

namespace npuci {
namespace {

// Gives the next request.
server::Request Serve(const server::Request& request, Commands& commands) {
  const int channel = std::atoi(request.words[0]);
  Reporter report(std::atoi(request.words[1]));
  // The launch is taken apart only if another request comes, since most devices end after one.
  std::optional<Launch> current;
  if (std::optional<LaunchRequest> wanted = commands.Run(&request.words[2])) current.emplace(std::move(*wanted)).Run();
  report.SendEnding(Ending::kFinished);
  for (const int descriptor : request.descriptors) {
    if (descriptor != channel) close(descriptor);
  }
  if (send(channel, "", 1, MSG_NOSIGNAL) < 0) _exit(EXIT_FAILURE);
  return server::ReceiveRequest(channel, false);
}

}  // namespace
}  // namespace npuci

int main(int, char** argv) {
  // Tiles come and go all the time, and would each be given new pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  npuci::PrepareForShortage();
  npuci::Commands commands;
  for (auto request = npuci::server::ForkForEachRequest(argv);;) request = npuci::Serve(request, commands);
}
