// A whole bidirectional GRU recurrence in one launch, its gradient in another, and its dropout.
//
// A block takes one row in one direction (blockIdx.y), and stops at the row's own length. Each of
// its 3 * H threads keeps H recurrent weights in registers, so a time step touches global memory
// only for its own inputs and outputs. Gates are in Keras's order, z r n, with reset_after=True.
//
// The caller defines H (the units), SEQUENCES (0: only final states), STEPS (that a thread of `drop`
// takes) and REAL (float or Half). `weights` is (2, features + 2 + H, 3H): for each direction the
// input kernel, Keras's two biases and the recurrent kernel.

#ifdef __CUDACC__
struct Half {  // CUDA's own needs a header, and so an installed toolkit
  unsigned short bits;
  Half() = default;
  __device__ Half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  __device__ operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
};
__device__ inline void prefetch(const void* at) { asm volatile("prefetch.global.L2 [%0];" ::"l"(at)); }
#endif

constexpr int H4 = (H + 3) / 4 * 4, THREADS = (3 * H + 31) / 32 * 32;
constexpr int GATES = (3 * H + 7) / 8 * 8, BEFORE = (H + 8) / 8 * 8;
constexpr int AHEAD = 8;  // steps; idle threads bring the values of so many into the cache

__device__ inline float sigmoid(float x) { return __fdividef(1.f, 1.f + __expf(-x)); }

__device__ inline float dot(const float (&own)[H4], const float* shared) {
  float a = 0, b = 0, c = 0, d = 0;
#pragma unroll
  for (int k = 0; k < H4; k += 4) {
    const float4 v = *reinterpret_cast<const float4*>(shared + k);
    a += own[k] * v.x, b += own[k + 1] * v.y;
    c += own[k + 2] * v.z, d += own[k + 3] * v.w;
  }
  return (a + b) + (c + d);
}

// Zeroes the steps of a row from `length` on.
__device__ inline void clear(REAL* row, int length, int width, int stride, int count) {
  if (threadIdx.x < count)
    for (int step = length; step < width; ++step) row[step * stride + threadIdx.x] = 0.f;
}

extern "C" __global__ void __launch_bounds__(THREADS) forward(
    const REAL* __restrict__ inputs,  // (2, rows, width, GATES), the input kernel and bias applied
    const float* __restrict__ weights,
    const int* __restrict__ lengths,  // (rows), none of them 0
    REAL* __restrict__ outputs,       // (rows, width, 2, H) or (rows, 2, H)
    REAL* __restrict__ gates,         // (2, rows, width, 4, H), or null if not training
    REAL* __restrict__ before,        // (2, rows, width, BEFORE): a 1, and the step's old state
    int rows, int width, int features) {
  __shared__ __align__(16) float state[H4];
  __shared__ float opened[2 * H];
  const int back = blockIdx.y, j = min((int)threadIdx.x, 3 * H - 1), gate = j / H, unit = j % H;
  const bool owner = threadIdx.x < 3 * H && gate == 2;
  const float* column = weights + (back * (features + 2 + H) + features + 1) * 3 * H + j;
  const float bias = column[0];
  float own[H4];
#pragma unroll
  for (int k = 0; k < H4; ++k) own[k] = k < H ? column[(k + 1) * 3 * H] : 0.f;

  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    const int length = lengths[row];
    const long long first = (long long)(back * rows + row) * width;
    auto place = [&](int step) { return back ? length - 1 - step : step; };
    auto input = [&](int step) { return inputs[(first + place(min(step, length - 1))) * GATES + j]; };
    REAL* output = outputs + ((long long)row * (SEQUENCES ? width : 1) * 2 + back) * H;
    if (threadIdx.x < H4) state[threadIdx.x] = 0;
    float h = 0;
    REAL next = input(0), after = input(1);  // loaded two steps early, to hide the wait
    auto warm = [&](int step) {
      if (step < length) prefetch(inputs + (first + place(step)) * GATES + 3 * unit);
    };
    for (int step = 2 + gate; step < AHEAD; step += 3) warm(step);
    if (SEQUENCES) clear(output, length, width, 2 * H, H);
    if (gates) clear(before + first * BEFORE, length, width, BEFORE, H + 1);
    __syncthreads();
    for (int step = 0; step < length; ++step) {
      const float x = next;
      next = after, after = input(step + 2);
      const float mixed = bias + dot(own, state);
      if (gate < 2) opened[j] = sigmoid(x + mixed);
      __syncthreads();
      if (owner) {
        const float z = opened[unit], r = opened[H + unit];
        const float n = 2 * sigmoid(2 * (x + r * mixed)) - 1, old = h;
        state[unit] = h = z * old + (1 - z) * n;
        if (SEQUENCES) output[place(step) * 2 * H + unit] = h;
        if (gates) {
          const long long at = first + place(step);
          REAL* kept = gates + at * 4 * H + unit;
          kept[0] = z, kept[H] = r, kept[2 * H] = n, kept[3 * H] = mixed;
          before[at * BEFORE + 1 + unit] = old;
          if (unit == 0) before[at * BEFORE] = 1.f;
        }
      } else if (gate == 0) {
        warm(step + AHEAD);
      }
      __syncthreads();
    }
    if (!SEQUENCES && owner) output[unit] = h;
  }
}

// The gradient of the recurrent bias and kernel is then transpose(before) @ d_mixed.
extern "C" __global__ void __launch_bounds__(THREADS) backward(
    const REAL* __restrict__ d_outputs, const float* __restrict__ weights,
    const int* __restrict__ lengths, const REAL* __restrict__ gates, const REAL* __restrict__ before,
    REAL* __restrict__ d_inputs,  // (2, rows, width, GATES), as is the next
    REAL* __restrict__ d_mixed, int rows, int width, int features) {
  __shared__ __align__(16) float d_gates[4][H4];  // z, r, n after the reset, and n before it
  __shared__ float d_state[3 * H];
  const int back = blockIdx.y, j = min((int)threadIdx.x, 3 * H - 1), gate = j / H, unit = j % H;
  const bool live = threadIdx.x < 3 * H, owner = gate == 0;
  const float* part = weights + (back * (features + 2 + H) + features + 2 + unit) * 3 * H + gate * H;
  float own[H4];
#pragma unroll
  for (int k = 0; k < H4; ++k) own[k] = k < H ? part[k] : 0.f;
  if (threadIdx.x < H4) d_gates[0][threadIdx.x] = d_gates[1][threadIdx.x] = d_gates[2][threadIdx.x] = 0;
  __syncthreads();

  struct Kept { REAL z, r, n, mixed, old, d_output; };
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    const int length = lengths[row];
    const long long first = (long long)(back * rows + row) * width;
    auto place = [&](int step) { return back ? length - 1 - step : step; };
    const REAL* d_output = d_outputs + ((long long)row * (SEQUENCES ? width : 1) * 2 + back) * H + unit;
    auto load = [&](int step) {
      const int at = place(max(step, 0));
      const REAL* kept = gates + (first + at) * 4 * H + unit;
      return Kept{kept[0], kept[H], kept[2 * H], kept[3 * H], before[(first + at) * BEFORE + 1 + unit],
                  SEQUENCES ? d_output[at * 2 * H] : REAL(0.f)};
    };
    auto warm = [&](int step) {
      if (step < 0) return;
      prefetch(gates + ((first + place(step)) * H + unit) * 4);
      prefetch(before + (first + place(step)) * BEFORE + 1 + unit);
      if (SEQUENCES) prefetch(d_output + place(step) * 2 * H);
    };
    for (int early = 2 + gate; early < AHEAD; early += 3) warm(length - 1 - early);
    Kept next, after;
    float carried = 0;
    if (owner) {
      next = load(length - 1), after = load(length - 2);
      if (!SEQUENCES) carried = *d_output;
    }
    clear(d_inputs + first * GATES, length, width, GATES, GATES);
    clear(d_mixed + first * GATES, length, width, GATES, GATES);
    for (int step = length - 1; step >= 0; --step) {
      if (owner) {
        const Kept now = next;
        next = after, after = load(step - 2);
        const float z = now.z, r = now.r, n = now.n, d_h = carried + float(now.d_output);
        const float d_n = d_h * (1 - z) * (1 - n * n);
        d_gates[0][unit] = d_h * (float(now.old) - n) * z * (1 - z);
        d_gates[1][unit] = d_n * float(now.mixed) * r * (1 - r);
        d_gates[2][unit] = d_n * r, d_gates[3][unit] = d_n;
        carried = d_h * z;
      } else if (gate == 2) {
        warm(step - AHEAD);
      }
      __syncthreads();
      if (live) d_state[j] = dot(own, d_gates[gate]);
      if (threadIdx.x < GATES) {
        const long long at = (first + place(step)) * GATES + threadIdx.x;
        d_mixed[at] = live ? d_gates[gate][unit] : 0.f;
        d_inputs[at] = live ? d_gates[gate + gate / 2][unit] : 0.f;
      }
      __syncthreads();
      if (owner) carried += d_state[unit] + d_state[H + unit] + d_state[2 * H + unit];
    }
  }
}

// A thread's share of the dropout: one feature of one row, for up to STEPS steps.
struct Share {
  int columns, feature, steps;
  long long first, behind;  // the first step, and how far on the other direction lies
  float scale[2];

  // `scales` is (2, rows, features), or null for no dropout.
  __device__ Share(const float* scales, int rows, int width, int features) {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, shares = (width + STEPS - 1) / STEPS;
    columns = (features + 8) / 8 * 8, feature = thread % columns;
    const int row = thread / columns / shares, step = thread / columns % shares * STEPS;
    steps = row < rows ? width - step : 0;
    first = (long long)row * width + step, behind = (long long)rows * width * columns;
    for (int back = 0; back < 2; ++back)
      scale[back] = scales && steps && feature < features ? scales[(back * rows + row) * features + feature] : 1.f;
  }
};

extern "C" __global__ void drop(
    const REAL* __restrict__ sequence,  // (rows, width, features)
    const float* __restrict__ scales,
    REAL* __restrict__ kept,  // (2, rows, width, columns): the features, a 1, and zeros
    int rows, int width, int features) {
  const Share my(scales, rows, width, features);
  float x[STEPS];
#pragma unroll
  for (int k = 0; k < STEPS; ++k)
    x[k] = k < my.steps && my.feature < features ? float(sequence[(my.first + k) * features + my.feature])
                                                 : float(my.feature == features);
#pragma unroll
  for (int k = 0; k < STEPS; ++k) {
    const long long at = (my.first + k) * my.columns + my.feature;
    if (k < my.steps) kept[at] = x[k] * my.scale[0], kept[at + my.behind] = x[k] * my.scale[1];
  }
}

extern "C" __global__ void drop_backward(
    const REAL* __restrict__ d_kept, const float* __restrict__ scales, REAL* __restrict__ d_sequence,
    int rows, int width, int features) {
  const Share my(scales, rows, width, features);
  if (my.feature >= features) return;
  float d_x[STEPS];
#pragma unroll
  for (int k = 0; k < STEPS; ++k) {
    const long long at = (my.first + k) * my.columns + my.feature;
    d_x[k] = k < my.steps ? float(d_kept[at]) * my.scale[0] + float(d_kept[at + my.behind]) * my.scale[1] : 0.f;
  }
#pragma unroll
  for (int k = 0; k < STEPS; ++k)
    if (k < my.steps) d_sequence[(my.first + k) * features + my.feature] = d_x[k];
}
