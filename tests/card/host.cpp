// Runs the kernels of KERNELS with no card: a block's threads are the host's.
#include <barrier>
#include <cmath>
#include <thread>
#include <utility>
#include <vector>
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(n)
#define __align__(n) __attribute__((aligned(n)))
#define __fdividef(a, b) ((a) / (b))
#define __expf expf
#define prefetch(at) (void)*(volatile const float*)(at)
#define __syncthreads() meeting->arrive_and_wait()
using std::max, std::min;
struct float4 { float x, y, z, w; };
struct Index { unsigned x, y; };
thread_local Index threadIdx;
Index blockIdx, blockDim, gridDim;
std::barrier<>* meeting;
#include KERNELS

template <class... Kinds>
void run(void (*kernel)(Kinds...), const long long* values, bool threads_meet) {
  auto work = [&]<size_t... at>(unsigned thread, std::index_sequence<at...>) {
    threadIdx.x = thread;
    kernel((Kinds)values[at]...);
  };
  gridDim = {unsigned(values[0]), unsigned(values[1])}, blockDim.x = values[2], values += 3;
  std::barrier<> barrier(blockDim.x);
  meeting = &barrier;
  for (unsigned block = 0; block < gridDim.x * gridDim.y; ++block) {
    blockIdx = {block % gridDim.x, block / gridDim.x};
    std::vector<std::jthread> threads;
    for (unsigned thread = 0; thread < blockDim.x; ++thread)
      if (threads_meet) threads.emplace_back(work, thread, std::index_sequence_for<Kinds...>());
      else work(thread, std::index_sequence_for<Kinds...>());
  }
}

// `values` are the blocks, the threads, and then the kernel's arguments.
#define OFFER(name, meet) extern "C" void run_##name(const long long* values) { run(name, values, meet); }
OFFER(forward, true) OFFER(backward, true) OFFER(drop, false) OFFER(drop_backward, false)
