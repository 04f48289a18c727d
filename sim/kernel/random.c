#include "sim/kernel/random.h"

#include <math.h>

/* Marsaglia and Tsang's ziggurat covers a falling density with layers of equal area, so that most
 * draws cost one multiplication. Layer 0 is the base, and stands for the tail too. */
enum { LAYERS = 256 };
struct ziggurat {
    double width[LAYERS + 1], height[LAYERS + 1];
};
/* The only starts of the tails at which 256 layers end exactly at the peak. */
#define EXPONENTIAL_TAIL 7.69711747013104972
#define NORMAL_TAIL 3.65415288536100880

static struct ziggurat exponential_layers, normal_layers;

static double exponential_density(double x)
{
    return exp(-x);
}

static double exponential_inverse(double height)
{
    return -log(height);
}

static double normal_density(double x)
{
    return exp(-x * x / 2);
}

static double normal_inverse(double height)
{
    return sqrt(-2 * log(height));
}

static void stack_layers(struct ziggurat *layers, double (*density)(double),
                         double (*inverse)(double), double tail_start, double tail_area)
{
    double area = tail_start * density(tail_start) + tail_area;
    layers->width[0] = area / density(tail_start);
    layers->width[1] = tail_start;
    layers->height[1] = density(tail_start);
    for (int i = 2; i < LAYERS; i++) {
        layers->height[i] = layers->height[i - 1] + area / layers->width[i - 1];
        layers->width[i] = inverse(layers->height[i]);
    }
    layers->height[LAYERS] = 1;
}

/* Runs before main, so that threads only ever read the tables. */
__attribute__((constructor)) static void build_ziggurats(void)
{
    stack_layers(&exponential_layers, exponential_density, exponential_inverse, EXPONENTIAL_TAIL,
                 exp(-EXPONENTIAL_TAIL));
    stack_layers(&normal_layers, normal_density, normal_inverse, NORMAL_TAIL,
                 sqrt(M_PI_2) * erfc(NORMAL_TAIL / M_SQRT2));
}

/* One step of SplitMix64: a bijection that spreads every bit of its input over its output. */
static uint64_t scramble(uint64_t bits)
{
    bits += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

struct random random_stream(uint64_t seed, uint64_t batch, uint64_t purpose)
{
    /* Each step can be undone, so different keys never share a state. */
    struct random random = {{seed, batch, purpose, 0}};
    for (int i = 0; i < 8; i++)
        random.state[i % 4] = scramble(random.state[i % 4] ^ random.state[(i + 3) % 4]);
    return random;
}

static bool falls_under(const struct ziggurat *layers, unsigned layer, double density,
                        struct random *random)
{
    double low = layers->height[layer], high = layers->height[layer + 1];
    return low + random_unit(random) * (high - low) < density;
}

double random_exponential(struct random *random)
{
    for (;;) {
        uint64_t bits = random_bits(random);
        unsigned layer = bits % LAYERS;
        double x = (double)(int64_t)(bits >> 11) * 0x1p-53 * exponential_layers.width[layer];
        if (x < exponential_layers.width[layer + 1])
            return x;
        if (layer == 0)
            return EXPONENTIAL_TAIL - log(random_unit(random));
        if (falls_under(&exponential_layers, layer, exponential_density(x), random))
            return x;
    }
}

static double normal_tail(struct random *random)
{
    for (;;) {
        double excess = random_exponential(random) / NORMAL_TAIL;
        if (excess * excess < 2 * random_exponential(random))
            return NORMAL_TAIL + excess;
    }
}

double random_normal(struct random *random)
{
    for (;;) {
        uint64_t bits = random_bits(random);
        unsigned layer = bits % LAYERS;
        double x = (double)((int64_t)bits >> 10) * 0x1p-53 * normal_layers.width[layer];
        if (fabs(x) < normal_layers.width[layer + 1])
            return x;
        if (layer == 0)
            return copysign(normal_tail(random), x);
        if (falls_under(&normal_layers, layer, normal_density(x), random))
            return x;
    }
}
