// Gives each request a fresh process, for less than it costs to start the program. The other end is
// process/model_server.py.
#pragma once

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace npuci::server {

constexpr size_t kDescriptorsInOneMessage = 253;

// Leaves the process if the other end has closed.
inline void Receive(int control, void* data, size_t bytes, std::vector<int>& descriptors) {
  for (iovec rest{data, bytes}; rest.iov_len > 0;) {
    alignas(cmsghdr) char attached[CMSG_SPACE(kDescriptorsInOneMessage * sizeof(int))];
    msghdr message{nullptr, 0, &rest, 1, attached, sizeof attached, 0};
    const ssize_t received = recvmsg(control, &message, 0);
    if (received <= 0 || (message.msg_flags & MSG_CTRUNC)) _exit(EXIT_FAILURE);
    if (cmsghdr* header = CMSG_FIRSTHDR(&message)) {
      const int* first = reinterpret_cast<int*>(CMSG_DATA(header));
      descriptors.insert(descriptors.end(), first, first + (header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    }
    rest = {static_cast<char*>(rest.iov_base) + received, rest.iov_len - received};
  }
}

// Gives the descriptors the numbers that they have in the sender. One may arrive on a number that another is to get.
inline void Renumber(std::vector<int>& descriptors, const std::vector<int>& numbers) {
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (descriptors[index] == numbers[index]) continue;
    const auto inTheWay = std::find(descriptors.begin() + index, descriptors.end(), numbers[index]);
    if (inTheWay != descriptors.end()) *inTheWay = dup(*inTheWay);
    if (dup2(descriptors[index], numbers[index]) < 0) _exit(EXIT_FAILURE);
    close(descriptors[index]);
  }
}

struct Request {
  std::vector<char> text;
  std::vector<char*> words;      // Up to a null pointer.
  std::vector<int> descriptors;  // Their numbers are the same as in the sender.
};

// `last` closes the socket, whose number the sender may have for another file.
inline Request ReceiveRequest(int control, bool last) {
  struct {
    uint64_t memoryBytes, descriptors, words, textBytes;
  } sizes;
  std::vector<int> descriptors;
  Receive(control, &sizes, sizeof sizes, descriptors);
  Request request{std::vector<char>(sizes.textBytes), {}, std::vector<int>(sizes.descriptors)};
  Receive(control, request.descriptors.data(), sizes.descriptors * sizeof(int), descriptors);
  Receive(control, request.text.data(), sizes.textBytes, descriptors);
  if (last) close(control);
  Renumber(descriptors, request.descriptors);

  for (char* word = request.text.data(); request.words.size() < sizes.words; word += std::strlen(word) + 1)
    request.words.push_back(word);
  request.words.push_back(nullptr);

  rlimit data;
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = std::min<rlim_t>(sizes.memoryBytes, data.rlim_max);
  setrlimit(RLIMIT_DATA, &data);
  return request;
}

// Returns once for each request, in a process of its own. It must be called before any code under test has run. The
// fork comes before the request, so the server never holds one.
inline Request ForkForEachRequest(char** arguments) {
  const int control = std::atoi(arguments[1]);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm, nullptr);  // It is sent to the whole process group.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (;;) {
    const pid_t child = fork();
    if (child == 0) break;
    struct {
      int error, status, leftProcesses;
    } end{};
    if (child < 0 || waitpid(child, &end.status, 0) < 0) end.error = errno;
    end.leftProcesses = waitpid(-1, nullptr, WNOHANG) >= 0;
    if (send(control, &end, sizeof end, MSG_NOSIGNAL) < 0 || end.error != 0) _exit(EXIT_FAILURE);
  }
  sigprocmask(SIG_UNBLOCK, &alarm, nullptr);
  return ReceiveRequest(control, true);
}

}  // namespace npuci::server
